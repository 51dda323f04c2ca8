from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    """The contracts in pyproject.toml order the packages. This looks inside them, and inside functions too."""
    graph = grimp.build_graph("globalpointer_ner", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}

    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100  # A CycleError names the modules.
