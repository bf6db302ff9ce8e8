/** Controls that pick among a stage's columns. */

import { MultiSelect, NativeSelect, Select, type SelectProps } from "@mantine/core";
import { IconEqual } from "@tabler/icons-react";
import { useState } from "react";
import { entriesOf, isMap, isSameName, mapOf, named, namesOf, textOf, type Field } from "./draft";
import { Rows } from "./Rows";
import { NameInput } from "./scalars";
import { columnsFor, inputProps, useScope, type ControlProps, type Offer } from "./scope";

const MOST_OFFERED = 200;

/** The props of a list of columns. Where they are not all known, what is typed is offered too. */
function useOptions({ columns, isOpen }: Offer, chosen: string[], pick: (name: string) => void) {
  const [search, setSearch] = useState("");
  const typed = isOpen && search.trim() && !named(columns, search.trim()) ? [search.trim()] : [];
  const listed = columns.map(({ name }) => chosen.find((each) => isSameName(each, name)) ?? name);
  return {
    data: [...new Set([...listed, ...chosen, ...typed])].filter(Boolean),
    searchable: true,
    limit: MOST_OFFERED,
    onSearchChange: setSearch,
    // Leaving the field keeps a whole name, as it would in any other.
    onBlur: () => {
      const part = search.trim().toLowerCase();
      const isPart = columns.some(({ name }) => name.toLowerCase().includes(part));
      const name = isPart ? named(columns, part)?.name : typed[0];
      if (name && !chosen.some((each) => isSameName(each, name))) pick(name);
    },
    nothingFoundMessage: columns.length ? "No such column" : "No columns are known. Type a name.",
    comboboxProps: { width: "max-content", position: "bottom-start" } as const,
    classNames: { dropdown: "column-options" },
    renderOption: ({ option }: { option: { value: string } }) => (
      <>
        <span>{option.value}</span>
        <span className="type" aria-hidden>
          {named(columns, option.value)?.type}
        </span>
      </>
    ),
  };
}

interface SelectColumnProps extends Omit<SelectProps, "value" | "onChange"> {
  offer: Offer;
  value: string;
  onChange: (name: string) => void;
}

export function SelectColumn({ offer, value, onChange, ...rest }: SelectColumnProps) {
  return (
    <Select
      {...useOptions(offer, [value], onChange)}
      allowDeselect={false}
      value={value || null}
      onChange={(name) => onChange(name ?? "")}
      {...rest}
    />
  );
}

export function ColumnInput(props: ControlProps) {
  return (
    <SelectColumn
      {...inputProps(props)}
      offer={columnsFor(useScope(), props.field.of)}
      value={textOf(props.value)}
      onChange={props.onChange}
      placeholder={props.field.default ?? "Pick a column"}
      clearable={!props.field.is_required}
    />
  );
}

export function ColumnsInput(props: ControlProps) {
  const names = [...new Set(namesOf(props.value))];
  const add = (name: string) => props.onChange([...names, name]);
  return (
    <MultiSelect
      {...inputProps(props)}
      {...useOptions(columnsFor(useScope(), props.field.of), names, add)}
      hidePickedOptions
      placeholder={
        names.length ? undefined : props.field.default_items.join(", ") || "Pick columns"
      }
      value={names}
      onChange={props.onChange}
    />
  );
}

/** Has the server rename a column or a port with its uses, and says whether it does. */
export function useRenaming({ control }: Pick<Field, "control">) {
  const { stage, onEdit } = useScope();
  const op = control === "new_column" ? "rename_column" : control === "port" ? "rename_port" : null;
  return (old: string, name: string) => {
    if (!op || !stage || !onEdit || !old || !name) return false;
    onEdit({ op, stage: stage.name, old, new: name });
    return true;
  };
}

export function NewNameInput(props: ControlProps) {
  const renames = useRenaming(props.field);
  const old = textOf(props.value);
  return (
    <NameInput
      {...inputProps(props)}
      name={old}
      placeholder={props.field.default ?? undefined}
      onRename={(name) => void (renames(old, name) || props.onChange(name))}
    />
  );
}

const SORT_KEY = /^(.+?)(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?$/is;
const DIRECTIONS = [
  { value: "", label: "Ascending" },
  { value: " desc", label: "Descending" },
  { value: " nulls first", label: "Asc, nulls first" },
  { value: " desc nulls first", label: "Desc, nulls first" },
];

export function SortKeys({ field, label, value, onChange }: ControlProps) {
  const offer = columnsFor(useScope(), field.of);
  const keys = namesOf(value);
  function parts(key: string) {
    // A column may itself be named "Item Desc".
    const [, name = key, way = "", nulls = ""] =
      (!named(offer.columns, key) && SORT_KEY.exec(key)) || [];
    const direction = isSameName(way, "desc") ? " desc" : "";
    return [name, direction + (isSameName(nulls, "first") ? " nulls first" : "")] as const;
  }
  return (
    <Rows items={keys} onChange={onChange} noun="sort key" blank={() => ""} className="sort-key">
      {(key, change, index) => {
        const [name, direction] = parts(key);
        return (
          <>
            <SelectColumn
              aria-label={`${label} ${index + 1}`}
              placeholder="Column"
              offer={offer}
              value={name}
              onChange={(next) => change(next + direction)}
            />
            <NativeSelect
              aria-label={`Direction ${index + 1}`}
              data={DIRECTIONS}
              disabled={!name}
              value={direction}
              onChange={(event) => change(name + event.target.value)}
            />
          </>
        );
      }}
    </Rows>
  );
}

type Pair = [left: string, right: string];

/** Keys that stand under an input's role pair that input with all before it. */
export function KeyPairs({ field, at, value, onChange }: ControlProps) {
  const scope = useScope();
  const roles = scope.stage?.inputs.map(({ role }) => role) ?? [];
  const place = Math.max(1, roles.indexOf(String(at.at(-2))));
  const first = place > 1 ? "earlier inputs" : (roles[0] ?? "left");
  const second = roles[place] ?? "right";
  const [lefts, rights] = [columnsFor(scope, roles.slice(0, place)), columnsFor(scope, second)];
  const pairs: Pair[] = isMap(value)
    ? entriesOf(value).map(([left, right]) => [left, textOf(right)])
    : namesOf(value).map((name) => [name, name]);
  const change = (next: Pair[]) =>
    onChange(next.every(([a, b]) => isSameName(a, b)) ? next.map(([left]) => left) : mapOf(next));
  const unused = (own: string) => ({
    ...lefts,
    columns: lefts.columns.filter(({ name }) => name === own || !pairs.some(([a]) => a === name)),
  });
  return (
    <>
      {pairs.length > 0 && (
        <div className="grid-head pair">
          <span>{first}</span>
          <span />
          <span>{second}</span>
        </div>
      )}
      <Rows<Pair>
        items={pairs}
        onChange={change}
        noun={field.name === "keys" ? "key" : "pair"}
        blank={() => ["", ""]}
        className="pair"
      >
        {([left, right], set, index) => (
          <>
            <SelectColumn
              aria-label={`Key ${index + 1} in ${first}`}
              placeholder="Column"
              offer={unused(left)}
              value={left}
              onChange={(name) =>
                set([name, named(rights.columns, name) || (rights.isOpen && !right) ? name : right])
              }
            />
            <IconEqual size={14} />
            <SelectColumn
              aria-label={`Key ${index + 1} in ${second}`}
              placeholder="Column"
              offer={rights}
              value={right}
              onChange={(name) => set([left, name])}
            />
          </>
        )}
      </Rows>
    </>
  );
}
