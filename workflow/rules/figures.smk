def figure_job(wildcards):
    result = plan.tables[wildcards.name]
    return job("figures.draw_figure", dependencies.figure_digest(result.figure), result=result)


rule draw_figure:
    input:
        table=f"{layout.TABLES}/{{name}}.csv",
        stamp=f"{layout.STAMPS}/{{name}}.table.json",
    output:
        png=report(f"{layout.FIGURES}/{{name}}.png", category="Figures"),
        pdf=f"{layout.FIGURES}/{{name}}.pdf",
        stamp=f"{layout.STAMPS}/{{name}}.figure.json",
    wildcard_constraints:
        name=one_of(name for name, result in plan.tables.items() if result.figure),
    localrule: True
    params:
        job=figure_job,
    shell:
        RUN_JOB
