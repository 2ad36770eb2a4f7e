import json
import sys
from pkgutil import resolve_name

from pydantic import validate_call

from robust_sgd.errors import UserError
from robust_sgd.jobs import stop_with

if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    # Only the job's own module is imported: training needs no pandas, and drawing no numba.
    function = validate_call(resolve_name(f"robust_sgd.jobs.{job['task']}"))
    try:
        function(**job["arguments"])
    except UserError as error:
        stop_with(error)
