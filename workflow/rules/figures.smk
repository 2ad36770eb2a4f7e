def figure_job(wildcards):
    result = plan.results[wildcards.name]
    return job(
        "figures.draw_figure",
        depends_on=dependencies.figure_digest(result.figure),
        function=result.figure,
        title=result.title,
        caption=result.caption,
        table=result.csv,
        output=result.png,
    )


rule draw_figure:
    input:
        table=f"{layout.TABLES}/{{name}}.csv",
        stamp=f"{layout.STAMPS}/{{name}}.tabulated",
    output:
        png=f"{layout.FIGURES}/{{name}}.png",
        pdf=f"{layout.FIGURES}/{{name}}.pdf",
        stamp=touch(f"{layout.STAMPS}/{{name}}.drawn"),
    wildcard_constraints:
        name=one_of(name for name, result in plan.results.items() if result.figure),
    localrule: True
    params:
        job=figure_job,
    shell:
        RUN_JOB
