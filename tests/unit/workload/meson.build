foreach name : ['inventory', 'paths', 'registry']
  unit_tests += {'cgroup_' + name: files('test_' + name + '.c')}
endforeach
