unit_tests += {
  'formula': files('test_formula.c'),
  'formula_cut': files('test_cut.c'),
}
