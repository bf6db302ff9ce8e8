import { Button, Group, Table, Text, VisuallyHidden } from "@mantine/core";
import { useState, type MouseEvent, type ReactNode } from "react";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Pixels. The columns without it share what is left. */
  width?: number;
  right?: boolean;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  rowKey: (row: Row) => string | number;
  columns: (Column<Row> | false)[];
  /** Shown in place of the table when it has no rows. */
  empty: ReactNode;
}

const LEAST_WIDTH = 110;

/** The title, never shown, of a last column that has a row's buttons. */
export const ACTIONS = "Actions";

/** A click on a row follows the link in its first cell, unless it has another purpose. */
function openRow({ target, currentTarget: row }: MouseEvent<HTMLTableRowElement>) {
  const clicked = target as Element;
  // React also passes on the clicks of a row's menus, which are drawn outside it.
  if (!row.contains(clicked) || clicked.closest("a, button, input, label")) return;
  if (!getSelection()?.toString()) row.cells[0]?.querySelector("a")?.click();
}

export function Listing<Row>({ label, rows, rowKey, empty, ...props }: Props<Row>) {
  if (!rows.length) {
    return (
      <Text className="outlined" c="dimmed" px="sm" py="xs">
        {empty}
      </Text>
    );
  }
  const columns = props.columns.filter((column) => column !== false);
  const least = columns.reduce((sum, { width }) => sum + (width ?? LEAST_WIDTH), 0);
  const cellOf = (row: Row, { title, cell, right }: Column<Row>) => {
    const content = cell(row);
    const whole = typeof content === "string" ? content : undefined;
    return (
      <Table.Td key={title} ta={right ? "right" : undefined} title={whole}>
        {title === ACTIONS ? (
          <Group gap={2} justify="flex-end" wrap="nowrap">
            {content}
          </Group>
        ) : (
          content
        )}
      </Table.Td>
    );
  };
  return (
    <div className="outlined" style={{ overflowX: "auto" }}>
      <Table className="listing" aria-label={label} miw={least} highlightOnHover>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ title, width, right }) => (
              <Table.Th key={title} w={width} ta={right ? "right" : undefined}>
                {title === ACTIONS ? <VisuallyHidden>{title}</VisuallyHidden> : title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={rowKey(row)} onClick={openRow}>
              {columns.map((column) => cellOf(row, column))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

/** Pages through a list that runs from new to old. A new `filter` starts at the newest again. */
export function usePages<Cursor>(filter: object) {
  const key = JSON.stringify(filter);
  const [state, setState] = useState({ key, cursors: [] as Cursor[] });
  if (state.key !== key) setState({ key, cursors: [] });
  const { cursors } = state;
  const turn = (cursors: Cursor[]) => setState({ key, cursors });
  const pager = (next: Cursor | null | undefined) =>
    (next != null || cursors.length > 0) && (
      <Group gap={6} justify="flex-end" mt={8}>
        <Text size="xs" c="dimmed" mr={4}>
          Page {cursors.length + 1}
        </Text>
        <Button
          variant="default"
          disabled={!cursors.length}
          onClick={() => turn(cursors.slice(0, -1))}
        >
          Newer
        </Button>
        <Button variant="default" disabled={next == null} onClick={() => turn([...cursors, next!])}>
          Older
        </Button>
      </Group>
    );
  return { before: cursors.at(-1), pager };
}
