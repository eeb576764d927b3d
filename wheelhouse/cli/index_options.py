"""The options that say where packages come from."""

import click

from wheelhouse.cli.output import options

index_options = options(
    click.option("-i", "--index-url", metavar="URL", help="The main index.  [default: pip's]"),
    click.option("--extra-index-url", "extra_index_urls", multiple=True, metavar="URL", help="Ask this index first."),
    click.option("-f", "--find-links", multiple=True, metavar="DIR|URL", help="Look in this folder or page too."),
    click.option("--no-index", is_flag=True, help="Use only --find-links."),
    click.option("--timeout", type=click.FloatRange(min=0, min_open=True), metavar="SECONDS", help="[default: 15]"),
    click.option("--cache-dir", metavar="DIR", help="Where downloads are kept."),
    click.option("--isolated", is_flag=True, help="Ignore pip's settings."),
)
