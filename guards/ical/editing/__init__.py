"""Edits calendar objects. Start at `changing`, `cancelling`, `responding` or `restoring`.

An edit that cannot be made raises one of `errors`. Sentences and tool arguments belong to the layers above.
"""
