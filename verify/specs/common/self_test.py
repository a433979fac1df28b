from limbsmith.verify.specs.functions import known_answers as known_answers  # STOPGAP
