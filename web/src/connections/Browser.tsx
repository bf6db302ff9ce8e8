/** A tree of connections, schemas and tables, or folders and files. Each level loads when opened. */

import { FileButton, Loader, Text, UnstyledButton } from "@mantine/core";
import {
  IconChevronRight,
  IconCloud,
  IconDatabase,
  IconFile,
  IconFolder,
} from "@tabler/icons-react";
import { IconRefresh, IconStack2, IconTable, IconUpload } from "@tabler/icons-react";
import type { Icon } from "@tabler/icons-react";
import { createContext, use, useState, type HTMLAttributes, type ReactNode } from "react";
import { $api, refresh } from "../api/client";
import { Breakable } from "../shared/Breakable";
import { formatCount } from "../shared/format";
import { IconButton } from "../shared/IconButton";
import { messageOf, tellFailure } from "../shared/notices";
import { useProject } from "../shared/project";
import { SearchInput } from "../shared/SearchInput";
import { Loaded } from "../shared/States";
import "./connections.css";
import { BROWSE, useConnections, type Source } from "./connections";
import { upload } from "./upload";

const MOST_SHOWN = 200;
const ICONS: Record<string, Icon> = { schema: IconStack2, table: IconTable, folder: IconFolder };

interface Props {
  /** Only this connection, or with null the project's files. By default, all. */
  connection?: string | null;
  environment?: string | null;
  onPick: (source: Source) => void;
  /** For a table, a file or a folder: further props of its line, and buttons at its end. */
  lineProps?: (source: Source) => HTMLAttributes<HTMLElement>;
  buttons?: (source: Source, name: string) => ReactNode;
  /** What picking a folder is called. */
  action?: string;
}

const Browsing = createContext<Props & { search: string }>(null!);

export function Browser(props: Props) {
  const project = useProject();
  const connections = useConnections(project);
  const [search, setSearch] = useState("");
  const { connection, onPick } = props;
  const take = (file: File | null) =>
    file && upload(project, file).then((path) => onPick({ connection: null, path }), tellFailure);
  return (
    <div className="browser">
      <div className="browser-tools">
        <SearchInput
          label="Find a table or a file"
          placeholder="Find"
          value={search}
          onChange={setSearch}
          flex={1}
        />
        {!connection && (
          <FileButton onChange={take} inputProps={{ "aria-label": "File to upload", value: "" }}>
            {(button) => <IconButton icon={IconUpload} label="Upload a file" {...button} />}
          </FileButton>
        )}
        <IconButton icon={IconRefresh} label="List again" onClick={() => refresh(BROWSE)} />
      </div>
      <Browsing value={{ ...props, search }}>
        {connection !== undefined ? (
          <Level connection={connection} path="" />
        ) : (
          <Loaded query={connections}>
            {(all) => (
              <ul>
                <Branch
                  icon={IconFolder}
                  name="Project files"
                  source={{ connection: null, path: "" }}
                />
                {all
                  .filter(({ environment, holds }) => !environment && holds && holds !== "runs")
                  .map(({ name, holds, title }) => (
                    <Branch
                      key={name}
                      icon={holds === "tables" ? IconDatabase : IconCloud}
                      name={name}
                      detail={title}
                      source={{ connection: name, path: "" }}
                    />
                  ))}
              </ul>
            )}
          </Loaded>
        )}
      </Browsing>
    </div>
  );
}

interface LineProps {
  icon: Icon;
  name: string;
  source: Source;
  detail?: string;
  isFolder?: boolean;
}

function Branch({ icon: Symbol, name, source, detail, isFolder }: LineProps) {
  const { onPick, lineProps, action = "Pick" } = use(Browsing);
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <div className="row" {...(isFolder && lineProps?.(source))}>
        <UnstyledButton aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <IconChevronRight size={13} className="chevron" />
          <Symbol />
          <span>{name}</span>
          {detail && <small aria-hidden>{detail}</small>}
        </UnstyledButton>
        {isFolder && (
          <UnstyledButton
            className="extra"
            aria-label={`${action} the folder ${name}`}
            onClick={() => onPick(source)}
          >
            {action}
          </UnstyledButton>
        )}
      </div>
      {isOpen && <Level {...source} />}
    </li>
  );
}

function Leaf({ icon: Symbol, name, source }: LineProps) {
  const { onPick, lineProps, buttons } = use(Browsing);
  return (
    <li className="row leaf" {...lineProps?.(source)}>
      <UnstyledButton title={source.path} onClick={() => onPick(source)}>
        <Symbol style={{ flex: "none" }} />
        <span>
          <Breakable name={name} />
        </span>
      </UnstyledButton>
      {buttons?.(source, name)}
    </li>
  );
}

function Level({ connection, path }: Source) {
  const { search, environment } = use(Browsing);
  const params = { path: { project: useProject() }, query: { connection, path, environment } };
  const { data, error } = $api.useQuery("get", BROWSE, { params });
  const note = (text: string, color = "dimmed") => (
    <Text size="xs" c={color} className="browser-note">
      {text}
    </Text>
  );
  if (error) return note(messageOf(error), "var(--bad)");
  if (!data) return <Loader size={14} color="gray" m={6} ml={28} aria-label="Loading" />;
  const isBranch = (kind: string) => kind === "schema" || kind === "folder";
  const found = data.filter(
    ({ name, kind }) => isBranch(kind) || name.toLowerCase().includes(search.toLowerCase()),
  );
  if (!found.length) return note(data.length ? "Nothing matches" : "Nothing here yet");
  return (
    <>
      <ul>
        {found.slice(0, MOST_SHOWN).map(({ name, kind, path }) => {
          const Line = isBranch(kind) ? Branch : Leaf;
          const icon = ICONS[kind] ?? IconFile;
          return (
            <Line
              key={kind + path}
              icon={icon}
              name={name}
              source={{ connection, path }}
              isFolder={kind === "folder"}
            />
          );
        })}
      </ul>
      {found.length > MOST_SHOWN &&
        note(`${formatCount(found.length - MOST_SHOWN)} more. Type to find one.`)}
    </>
  );
}
