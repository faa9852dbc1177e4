"""`hmmfast info`"""

import platform

import click

import hmmfast


@click.command("info")
def command() -> None:
    """Show the version and the kernel build in use."""
    build = hmmfast.build_info()
    click.echo(f"hmmfast    {hmmfast.__version__}")
    click.echo(
        f"python     {platform.python_version()} on {platform.system()} {platform.machine()}"
    )
    click.echo(f"kernel     {build.kernel} ({build.lanes} lanes)")
    click.echo(f"available  {', '.join(build.available)}")
