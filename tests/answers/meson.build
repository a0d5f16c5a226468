test('known_answers', find_program('run'), args: nmreplay, timeout: 300, suite: 'unit')
