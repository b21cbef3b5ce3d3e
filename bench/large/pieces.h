/* The pieces that the inputs of QuickJS and SQLite are made of, as in ../pieces.h. */

/* Each adds to the array `out`. */
static const char *const javascript_pieces[] = {
    "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); out.push(fib(@ % 14));",
    "out.push(Array.from({length: @ % 50}, (_, i) => i * @ % @).sort((a, b) => a - b).join(' '));",
    "out.push(JSON.stringify({id: @, tags: ['a@', 'b@'], at: {x: @ / 8, y: null}}));",
    "out.push(Object.keys(JSON.parse('{\"k@\": [@, @], \"m@\": {\"n\": true}}')).join());",
    "out.push('the @ quick @ fox '.repeat(1 + @ % 4).replace(/\\d+/g, d => d * 2));",
    "out.push(/^(\\w+)-(\\d{1,3})$/.exec('item-@').slice(1).join('+'));",
    "class Point { constructor(x) { this.x = x; } add(o) { return new Point(this.x + o.x); } } "
    "out.push(new Point(@).add(new Point(@)).x);",
    "const seen = new Map(); for (let i = 0; i < @ % 60; i++) seen.set(i % 7, (seen.get(i % 7) || "
    "0) + i); out.push([...seen.values()].join());",
    "function* steps(n) { while (n != 1) yield n = n % 2 ? 3 * n + 1 : n / 2; } "
    "out.push([...steps(@)].length);",
    "try { null.field@; } catch (error) { out.push(error.message); }",
    "out.push(`${@ / @} ${(@ * @).toString(16)} ${Math.sqrt(@)}`);",
    "out.push('a@,b@,c@'.split(',').map(s => s.toUpperCase().padStart(6, "
    "'.')).reverse().join(''));",
    "const {a = @, ...rest} = {b: @, c: @}; out.push(a + Object.values(rest).reduce((x, y) => x + "
    "y));",
    "const bytes = new Uint8Array(@ % 80).map((_, i) => i * @); out.push(bytes.filter(b => b > "
    "99).length);",
};

/* Each uses the table `t`, whose columns are `id`, `name` and `score`. */
static const char *const sql_pieces[] = {
    "SELECT count(*), sum(score), max(name) FROM t WHERE score > @;",
    "SELECT name, score FROM t ORDER BY score % @, id LIMIT 1 + @ % 5;",
    "SELECT score % (2 + @ % 4) AS kind, count(*), round(avg(score), 2) FROM t GROUP BY kind;",
    "SELECT count(*) FROM t AS a JOIN t AS b ON a.score % 10 = b.id % (1 + @ % 10);",
    "UPDATE t SET score = score + @ WHERE id % 3 = @ % 3;",
    "DELETE FROM t WHERE score < @ / 4;",
    "CREATE INDEX IF NOT EXISTS by_score ON t(score); SELECT id FROM t WHERE score BETWEEN @ AND @ "
    "ORDER BY id;",
    "SELECT group_concat(upper(substr(name, 1, 1 + @ % 4)), '-') FROM t WHERE name LIKE '%e%';",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < @ % 40) SELECT sum(i "
    "* @) FROM n;",
    "SELECT id, rank() OVER (ORDER BY score DESC) FROM t ORDER BY id LIMIT 1 + @ % 4;",
    "SELECT printf('%05d %.2f', @, @ / 7.0), date('2020-01-01', '+@ days'), hex(@);",
    "SELECT name FROM t WHERE score > (SELECT avg(score) + @ % 50 FROM t) ORDER BY id;",
};
