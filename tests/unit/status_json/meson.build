unit_tests += {'status_json': files('../status_page/sample.c', 'test_status_json.c')}
