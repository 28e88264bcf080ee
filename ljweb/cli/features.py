"""`ljweb features`"""

from ljweb.cli.options import CsvOutput, Data, Descriptors, descriptor_names, overview, reads_data
from ljweb.cli.terminal import run, tell, tell_skipped, write_table


@reads_data
def features(data: Data, descriptors: Descriptors = None, output: CsvOutput = None) -> None:
    """Write a table of each picture's features."""
    names = descriptor_names(descriptors)
    source = data.open(output, labelled=False)
    table = run(source.table(names), *overview(source))
    tell_skipped(table.skipped)
    tell(*table.notes)
    write_table(output, table.header(), table.rows())
