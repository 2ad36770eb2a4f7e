"""From records to tidy tables. Each function takes the evidence that its result rests on."""
