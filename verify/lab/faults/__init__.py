"""Single faults in an image, and what comes of each. docs/faults.md describes the method.

A `FaultTarget` (targets.py) is a function, which is called in several `FaultCase`s (case.py). The
`Planner` (plan.py) chooses faults from their clean runs, the `Injector` (injector.py) runs the
faulted calls on an `Engine` (engine.py), and each case gives the verdicts on its own calls.
"""
