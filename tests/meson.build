subdir('kubernetes')
subdir('lab')
if get_option('tests') or get_option('bench') or get_option('fuzz')
  subdir('support')
endif
if get_option('tests')
  subdir('compat')
  subdir('unit')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
if get_option('bench')
  subdir('bench')
endif
