# A record holds all trials of one convex grid. Its path holds hashes of the code and of the grid.
for number, trial_sets in enumerate(plan.trial_groups(), 1):

    rule:
        name:
            f"run_trials_{number}"
        output:
            paths(each.path for each in trial_sets),
        log:
            paths([workspace.log_of(trial_sets[0].path)]),
        priority: 2 + len(trial_sets)  # long jobs go first, so that no core waits for one at the end
        conda:
            "../envs/jobs.yaml"
        resources:
            mem_mb=1000,
            runtime=30,
        params:
            job=job,
            label=f"{trial_sets[0].experiment} {'' if trial_sets[1:] else trial_sets[0].grid.label()}",
            experiment=trial_sets[0].experiment,
        message:
            "trials {params.label}"
        shell:
            "{params.job} run_trials {params.experiment} {output:q} 2>> {log:q}"
