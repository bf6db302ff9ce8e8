/** The settings that a job and a single run have in common. */

import { Accordion, Input, MultiSelect, NumberInput, Select } from "@mantine/core";
import { SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, body, type Schemas } from "../../api/client";
import { drawn, drawnFromText } from "../../canvas/FlowView";
import { useConnections, useConnectionTypes } from "../../connections/connections";
import { textOf } from "../../forms/draft";
import { EngineSelect } from "../../shared/EngineSelect";
import { useFiles, useProjectSummary } from "../../shared/session";
import { ParameterInput, type Declared } from "../../shared/ParameterInput";
import { titleOf } from "../../shared/project";
import { Failure } from "../../shared/States";
import { useVersions } from "../../shared/versions";
import { textsOf, useInProject, withoutBlanks, type Fields } from "../hooks";

export const DRAFT = "draft";
export const LATEST = "latest";

type Values = Record<string, string>;
export const runValuesOf = (settings: Partial<Schemas["JobSettings"]>) => ({
  flow: settings.flow ?? null,
  /** Null until one is chosen. */
  version: settings.version ? String(settings.version) : null,
  parameters: textsOf(settings.parameters),
  parameter_sets: settings.parameter_sets ?? [],
  environment: settings.environment ?? null,
  timeout: textOf(settings.timeout),
  engine: settings.engine ?? "auto",
  memory: settings.memory ?? "",
  max_warnings: settings.max_warnings || "",
  overrides: settings.overrides ?? {},
});

export type RunValues = ReturnType<typeof runValuesOf>;

const isSame = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

/** The versions to choose from, the chosen one, and the parameters that it declares. */
export function useChosenVersion({ flow, version: picked }: RunValues, prefersDraft: boolean) {
  const { project, params } = useInProject();
  const history = useVersions(project, flow).data;
  const newest = history?.versions[0]?.number;
  const usual = history && (!newest || (prefersDraft && history.has_changes) ? DRAFT : `${newest}`);
  const version = picked ?? usual;
  const number = version === LATEST ? newest : Number(version) || undefined;
  const declared = useQuery({
    queryKey: ["declared", project, flow, number],
    enabled: !!history,
    gcTime: 0,
    async queryFn() {
      const query = { path: flow! };
      if (!number) {
        const request = { params: { ...params, query } };
        const draft = await body(api.GET("/api/projects/{project}/design/document", request));
        return (await drawn(project, flow!, draft.document)).graph.parameters;
      }
      const request = { params: { path: { project, number }, query } };
      const kept = await body(api.GET("/api/projects/{project}/versions/{number}", request));
      return (await drawnFromText(project, kept.path, kept.files[kept.path]!)).graph.parameters;
    },
  });
  const choices = (history?.versions ?? []).map(({ number, message }) => ({
    value: `${number}`,
    label: `Version ${number}: ${message}`,
  }));
  return { version, choices, declared, hasChanges: history?.has_changes };
}

export type ChosenVersion = ReturnType<typeof useChosenVersion>;

/** For a request. Values for parameters that the version does not have are left out. */
export function runSettingsOf(values: RunValues, declared: Declared[]) {
  const { parameter_sets, environment, timeout, engine, memory, max_warnings } = values;
  const isWanted = ([given]: [string, string]) =>
    given.includes(".") || declared.some(({ name }) => isSame(name, given));
  const overrides = Object.entries(values.overrides).map(([name, own]) => [
    name,
    withoutBlanks(own),
  ]);
  return withoutBlanks({
    parameters: Object.fromEntries(Object.entries(values.parameters).filter(isWanted)),
    parameter_sets,
    environment,
    timeout,
    engine: engine === "auto" ? undefined : engine,
    memory,
    max_warnings: Number(max_warnings) || undefined,
    overrides: withoutBlanks<RunValues["overrides"]>(Object.fromEntries(overrides)),
  });
}

interface ParametersProps {
  declared: Declared[];
  value: Values;
  onChange: (values: Values) => void;
}

export function ParameterFields({ declared, value, onChange }: ParametersProps) {
  return declared.map((parameter) => {
    const { name } = parameter;
    const key = Object.keys(value).find((given) => isSame(given, name)) ?? name;
    const { [key]: text = "", ...others } = value;
    return (
      <ParameterInput
        key={name}
        parameter={parameter}
        value={text}
        onChange={({ target }) =>
          onChange(target.value ? { ...value, [key]: target.value } : others)
        }
      />
    );
  });
}

function Overrides({ fields: { values, set } }: { fields: Fields<RunValues> }) {
  const { overrides, environment } = values;
  const types = useConnectionTypes().data;
  const all = useConnections(useInProject().project).data ?? [];
  const inUse = all.filter((each) => !each.environment || each.environment === environment);
  return [...new Map(inUse.map((each) => [each.name, each])).values()].map(({ name, settings }) => {
    const names = types?.find(({ type }) => type === settings.type)?.overridable ?? [];
    const own: Record<string, string | null> = overrides[name] ?? {};
    if (!names.length) return null;
    return (
      <Input.Wrapper key={name} label={`Override connection ${name}`} labelElement="div">
        <SimpleGrid cols={4} spacing="sm">
          {names.map((setting) => (
            <TextInput
              key={setting}
              id={`${name}.${setting}`}
              aria-label={`${setting} of ${name}`}
              placeholder={setting}
              value={own[setting] ?? ""}
              onChange={({ target }) =>
                set({ overrides: { ...overrides, [name]: { ...own, [setting]: target.value } } })
              }
            />
          ))}
        </SimpleGrid>
      </Input.Wrapper>
    );
  });
}

interface Props {
  fields: Fields<RunValues>;
  declared: ChosenVersion["declared"];
  /** Settings that follow the time-out. */
  children?: ReactNode;
}

export function RunFields({ fields, declared, children }: Props) {
  const { project } = useInProject();
  const { values, text, choice } = fields;
  const environments = useProjectSummary(project).data?.environments ?? [];
  const sets = useFiles(project).data?.filter(({ kind }) => kind === "parameters") ?? [];
  const setNames = [
    ...new Set([...sets.map(({ path }) => titleOf(path)), ...values.parameter_sets]),
  ];
  return (
    <>
      {declared.error && <Failure error={declared.error} />}
      {!!declared.data?.length && (
        <fieldset className="parameter-fields">
          <legend>
            Parameters <span>An empty one takes its value from a set, or else its default.</span>
          </legend>
          <SimpleGrid cols={2} spacing="sm">
            <ParameterFields declared={declared.data} {...choice("parameters")} />
            {setNames.length > 0 && (
              <MultiSelect label="Parameter sets" data={setNames} {...choice("parameter_sets")} />
            )}
          </SimpleGrid>
        </fieldset>
      )}
      <SimpleGrid cols={2} spacing="sm">
        <Select
          label="Environment"
          placeholder="The project's own connections"
          nothingFoundMessage="The project has no environments"
          clearable
          data={environments}
          {...choice("environment")}
        />
        <TextInput label="Time-out" placeholder="None, or such as 30m or 2h" {...text("timeout")} />
        {children}
      </SimpleGrid>
      <Accordion
        className="more-settings"
        variant="unstyled"
        chevronPosition="left"
        transitionDuration={0}
      >
        <Accordion.Item value="more">
          <Accordion.Control>Engine, limits and overrides</Accordion.Control>
          <Accordion.Panel>
            <Stack gap="sm">
              <SimpleGrid cols={3} spacing="sm">
                <EngineSelect {...choice("engine")} />
                <TextInput label="Spill to disk beyond" placeholder="1GB" {...text("memory")} />
                <NumberInput
                  label="Fail at this many warnings"
                  placeholder="Never"
                  min={0}
                  allowDecimal={false}
                  {...choice("max_warnings")}
                />
              </SimpleGrid>
              <Overrides fields={fields} />
            </Stack>
          </Accordion.Panel>
        </Accordion.Item>
      </Accordion>
    </>
  );
}
