"""Locks and bundles: what is made from a closure.

Not named `bundle`, since importing a subpackage of that name would replace the function `wheelhouse.bundle`.
"""
