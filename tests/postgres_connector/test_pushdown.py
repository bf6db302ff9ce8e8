import pytest

import headrace
from headrace.connectors.postgres.database import PostgresDatabase

ORDERS = (
    "create table orders (id integer, shop varchar(9), amount decimal(8,2), parts integer)",
    "insert into orders values (1, 'b', 10, 2), (2, 'B', 20, 0), (3, 'a', 30, 3), (4, null, 5, 1),"
    " (5, 'é', null, 1), (6, 'b', 7.5, 4)",
    "create table shops (shop varchar(9), region varchar(9))",
    "insert into shops values ('a', 'straße'), ('b', 'north'), ('B', 'South')",
)
INSIDE = """
    orders: {type: read_table, connection: warehouse, table: orders}
    shops: {type: read_table, connection: warehouse, table: shops}
    priced: {type: transform, from: orders, columns: {each: amount / parts}}
    named: {type: lookup, from: {stream: priced, reference: shops}, keys: [shop], on_miss: continue}
    split: {type: route, from: named, outputs: {late: shop > 'a', large: amount >= 20}}
    both: {type: union, from: [split.late, split.large, split.otherwise]}
    totals:
      type: aggregate
      from: both
      group_by: [region]
      columns: {loud: upper(min(region)), total: sum(each), first: min(shop)}
    load: {type: write_table, from: totals, connection: warehouse, table: totals, action: replace}
    bad: {type: write_table, from: priced.rejects, connection: warehouse, table: bad, action: replace}
"""


def test_a_flow_in_one_database_moves_no_rows_and_gives_the_embedded_result(postgres):
    postgres.sql(*ORDERS)
    found = {}
    for engine in ("auto", "duckdb"):
        run = postgres.run(INSIDE, engine=engine)
        found[engine] = (
            run.rows,
            postgres.sql("select * from totals"),
            postgres.sql("select * from bad"),
        )
        assert (run.rows_moved == 0) == (engine == "auto")
    assert found["auto"] == found["duckdb"]
    assert found["auto"][1] == [
        "north|NORTH|6.87500000|b",
        "null|null|5.00000000|é",
        "straße|STRASSE|10.00000000|a",
    ]
    assert found["auto"][2] == ["2|B|20.00|0|each: division by zero (20.00 / 0)"]


def scans_of(postgres, table):
    # A session reports its counts as it ends.
    with postgres.server.connect(postgres.settings["warehouse"]["database"]) as connection:
        others = "select count(*) from pg_stat_activity where application_name = 'headrace'"
        while connection.execute(others).fetchone()[0]:
            pass
        return connection.execute(
            "select seq_scan from pg_stat_user_tables where relname = %s", [table]
        ).fetchone()[0]


@pytest.mark.parametrize("target", ["warehouse", "other"])
def test_scans_do_not_grow_with_links(postgres, server, target):
    postgres.server = server("postgres")
    postgres.sql(*ORDERS)
    stages = ["f0: {type: read_table, connection: warehouse, table: orders}"]
    stages += [f"f{n + 1}: {{type: filter, from: f{n}, where: id > {n}}}" for n in range(5)]
    stages.append(
        f"load: {{type: write_table, from: f5, connection: {target}, table: kept, action: create}}"
    )
    before = scans_of(postgres, "orders")
    run = postgres.run("\n".join(stages))
    assert [run.rows[f"f{n}"] for n in range(6)] == [6, 6, 5, 4, 3, 2]
    assert scans_of(postgres, "orders") - before <= 2
    assert run.rows_moved == (0 if target == "warehouse" else 4)


def test_counts_and_rows_come_from_one_snapshot(postgres, server, monkeypatch):
    postgres.sql(*ORDERS)
    fetch = PostgresDatabase.fetch

    def fetch_after_a_change(database, *arguments):
        with server("postgres").connect(postgres.settings["warehouse"]["database"]) as connection:
            connection.execute("insert into orders values (9, 'z', 99, 1)")
        return fetch(database, *arguments)

    monkeypatch.setattr(PostgresDatabase, "fetch", fetch_after_a_change)
    run = postgres.run("""
        orders: {type: read_table, connection: warehouse, table: orders, columns: [id, amount]}
        large: {type: filter, from: orders, where: amount >= 20}
        sorted: {type: sort, from: large, by: [id]}
        out: {type: write_file, from: sorted, path: out.csv}
    """)
    assert (run.rows["orders"], run.rows["large"], run.rows["large.otherwise"]) == (6, 2, 4)
    assert postgres.read("out.csv") == "id,amount\n2,20.00\n3,30.00\n"
    assert run.rows_moved == 4


RECURRENCE = """
    orders: {type: read_table, connection: warehouse, table: orders, order_by: [id]}
    capped:
      type: transform
      from: orders
      variables:
        level: {type: integer, initial: 0, expr: 'iff(level + parts > 4, 0, level + parts)'}
      columns: {reached: level}
      select: [id, reached]
    load: {type: write_table, from: capped, connection: warehouse, table: levels, action: create}
"""


def test_what_cannot_run_inside_runs_embedded_and_the_plan_says_why(postgres):
    postgres.sql(*ORDERS)
    assert (
        "capped runs embedded: the recurrence of level"
        in headrace.compile(postgres.flow(RECURRENCE)).sql
    )
    assert postgres.run(RECURRENCE).rows_moved == 12
    assert postgres.sql("select * from levels") == ["1|2", "2|2", "3|0", "4|1", "5|2", "6|0"]


def test_a_join_runs_inside_before_its_rows_go_to_a_file(postgres):
    postgres.sql(*ORDERS)
    flow = """
        orders: {type: read_table, connection: warehouse, table: orders}
        look: {type: peek, from: orders, rows: 1}
        totals: {type: aggregate, from: look, columns: {total: sum(amount)}}
        out: {type: write_file, from: totals, path: out.csv}
    """
    assert "in PostgreSQL (warehouse): totals" in headrace.compile(postgres.flow(flow)).sql
    assert postgres.run(flow).rows_moved == 2
    assert postgres.read("out.csv") == "total\n72.50\n"
    assert "1,b,10.00,2" in postgres.log()


def test_a_user_who_cannot_make_temporary_tables_gets_the_same_rows(postgres):
    postgres.sql(*ORDERS)
    database = postgres.settings["warehouse"]["database"]
    postgres.sql(f"alter database {database} set default_transaction_read_only = on")
    postgres.run("""
        orders: {type: read_table, connection: warehouse, table: orders}
        totals: {type: aggregate, from: orders, columns: {total: sum(amount)}}
        out: {type: write_file, from: totals, path: out.csv}
    """)
    assert postgres.read("out.csv") == "total\n72.50\n"


def test_an_incremental_load_within_one_database_moves_no_rows(postgres):
    postgres.sql(*ORDERS)
    flow = """
        orders: {type: read_table, connection: warehouse, table: orders, incremental: {column: parts}}
        load: {type: write_table, from: orders, connection: warehouse, table: copy, action: create_if_missing}
    """
    assert postgres.run(flow).rows["load"] == 6
    postgres.sql("insert into orders values (7, 'c', 1, 4), (8, 'c', 1, 3)")
    again = postgres.run(flow)
    assert (again.rows["load"], again.rows_moved) == (1, 0)
    assert postgres.sql("select id from copy") == list("1234567")


def test_the_tutorials_move_no_rows_inside_postgres(postgres, tmp_path_factory):
    project, flows = headrace.create_demo(tmp_path_factory.mktemp("demo"))
    expected = []
    for flow in flows[1:]:
        headrace.run(flow.path, as_of="2024-06-01")
        expected.append(flow.result().texts())
    (project.root / "headrace.yaml").write_text(postgres.read("headrace.yaml"))
    headrace.create_demo(project.root)
    moved = [headrace.run(flow.path, as_of="2024-06-01").rows_moved for flow in flows[1:]]
    assert moved == [0, 0, 0, 10]
    assert [flow.result().texts() for flow in flows[1:]] == expected
    assert headrace.compile(flows[3].path).sql.count("MERGE INTO") == 1


def test_a_random_filter_is_applied_once(postgres):
    postgres.sql("create table many as select generate_series(1, 4000) as id")
    run = postgres.run("""
        many: {type: read_table, connection: warehouse, table: many}
        half: {type: filter, from: many, where: random() < 0}
        out: {type: write_file, from: half, path: out.csv}
    """)
    assert run.rows["many"] == 4000
    assert 1600 < run.rows["out"] < 2400
