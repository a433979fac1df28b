from limbsmith.verify.specs.function import VERIFIED as VERIFIED  # STOPGAP
