"""A rule for import-linter that needs no list of skills or features."""

from importlinter import Contract, ContractCheck, output


class OneFeatureForEachSkill(Contract):
    def check(self, graph, verbose):
        faults = []
        for skill in sorted(graph.find_children("skills")):
            used = [
                feature
                for feature in sorted(graph.find_children("brain.features"))
                if graph.direct_import_exists(importer=skill, imported=feature, as_packages=True)
            ]
            if len(used) > 1:
                faults.append(f"{skill} imports {' and '.join(used)}. Move what they share to brain.toolkit.")
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)
