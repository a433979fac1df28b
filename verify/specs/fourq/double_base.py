from limbsmith.verify.specs.fourq.reference import LAMBDA_PHI, LAMBDA_PSI  # noqa: F401  STOPGAP
