from limbsmith.verify.proof.execution.interrupts import stop_if_interrupted  # noqa
