import { Alert, Anchor, Badge, Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconAlertCircle, IconCalendarTime, IconKey, IconPencil } from "@tabler/icons-react";
import { IconPlayerPlay, IconTrash } from "@tabler/icons-react";
import { useNavigate, useParams } from "react-router";
import { $api, api } from "../../api/client";
import { askFirst } from "../../shared/dialogs";
import { counted } from "../../shared/format";
import { IconButton } from "../../shared/IconButton";
import { consoleUrl, fileUrl, titleOf, useProject } from "../../shared/project";
import { useFiles, useMe } from "../../shared/session";
import { Loaded } from "../../shared/States";
import { useVersions } from "../../shared/versions";
import { Differences } from "../Differences";
import { LIVE, useInProject, useMay, withoutBlanks } from "../hooks";
import { Dim, Facts, Go, Page, Section } from "../Page";
import { RunHistory } from "../runs/RunTable";
import { askForJob } from "./JobForm";
import { aboutJob, JOB, refreshJobs, type Job } from "./jobs";
import { describe } from "./schedule";
import { askForSchedule, NextTimes } from "./ScheduleForm";
import { useStart } from "./starting";
import { JobTrend } from "./Trend";

const REFRESHING = { onSuccess: refreshJobs };

function SinceVersion({ job: { flow, version } }: { job: Job }) {
  const query = { before: `${flow}@${version}`, after: `${flow}@latest` };
  const params = { ...useInProject().params, query };
  const found = $api.useQuery("get", "/api/projects/{project}/comparison", { params });
  return <Loaded query={found}>{(all) => <Differences differences={all} />}</Loaded>;
}

function Version({ job }: { job: Job }) {
  const versions = useVersions(useProject(), job.flow).data?.versions ?? [];
  const newest = versions[0]?.number ?? 0;
  const message = versions.find(({ number }) => number === job.version)?.message;
  const title = `From version ${job.version} to ${newest}`;
  return (
    <>
      {job.version}
      {job.settings?.version === "latest" && ", and any later one"}{" "}
      {message && <Dim>· {message}</Dim>}
      {newest > job.version! && (
        <Anchor
          component="button"
          display="block"
          inherit
          onClick={() => modals.open({ title, size: "lg", children: <SinceVersion job={job} /> })}
        >
          See what is new in version {newest}
        </Anchor>
      )}
    </>
  );
}

/** Whether the user decides on the credentials that a job borrows. */
function useMayLend({ settings, flow }: Job) {
  const { name, role } = useMe();
  const isOwner = settings?.credentials?.toLowerCase() === name;
  return useMay()("operator", flow) && (isOwner || role === "admin");
}

function Approval({ job }: { job: Job }) {
  const params = aboutJob(useProject(), job.name);
  const approve = $api.useMutation("put", `${JOB}/approval`, REFRESHING);
  const body = { etag: job.etag!, version: job.version! };
  const owner = job.settings?.credentials;
  return (
    <Alert color="orange" icon={<IconKey />} title="It waits for approval">
      <Group justify="space-between">
        This job uses the credentials of {owner}. It runs once {owner} or an admin has approved this
        version and these values.
        {useMayLend(job) && (
          <Button loading={approve.isPending} onClick={() => approve.mutate({ params, body })}>
            Approve
          </Button>
        )}
      </Group>
    </Alert>
  );
}

function Credentials({ job }: { job: Job }) {
  const params = aboutJob(useProject(), job.name);
  const withdraw = $api.useMutation("delete", `${JOB}/approval`, REFRESHING);
  return (
    <>
      {job.settings?.credentials}{" "}
      {useMayLend(job) && !job.needs_approval && (
        <Anchor component="button" inherit onClick={() => withdraw.mutate({ params })}>
          Withdraw
        </Anchor>
      )}
    </>
  );
}

function Settings({ job }: { job: Job }) {
  const project = useProject();
  const own = job.settings!;
  // A job that cannot run still leads to its flow, which is where it is checked in.
  const files = useFiles(project).data;
  const path = job.flow ?? files?.find(({ path }) => path === own.flow)?.path;
  const overrides = Object.entries(own.overrides ?? {}).flatMap(([connection, each]) =>
    Object.entries(withoutBlanks(each)).map(([name, value]) => [`${connection}.${name}`, value]),
  );
  const values = [...Object.entries(own.parameters ?? {}), ...overrides];
  return (
    <Section title="Settings">
      <Facts
        of={{
          Description: own.description,
          Flow: path ? <Go to={fileUrl(project, path)}>{titleOf(path)}</Go> : own.flow,
          Version: job.version && <Version job={job} />,
          Parameters: values.map((pair) => pair.join(" = ")).join("\n") || null,
          "Parameter sets": own.parameter_sets?.join(", ") || null,
          Environment: own.environment,
          Credentials: own.credentials && <Credentials job={job} />,
          Engine: own.engine !== "auto" && own.engine,
          Memory: own.memory,
          "Fails at": !!own.max_warnings && counted(own.max_warnings, "warning"),
          "Time-out": own.timeout ?? "None",
          Retries: own.retries ? `${own.retries}, each after ${own.retry_delay}` : "None",
          Notifies: own.notify?.join(", ") || "No one",
        }}
      />
    </Section>
  );
}

function Timetable({ job }: { job: Job }) {
  const params = aboutJob(useProject(), job.name);
  const change = $api.useMutation("put", `${JOB}/schedule`, REFRESHING);
  const mayChange = useMay()("operator", job.flow);
  const schedule = job.settings?.schedule;
  if (!schedule) {
    return (
      <Section title="Schedule">
        <Text c="dimmed">None. It runs only when someone starts it.</Text>
      </Section>
    );
  }
  const toggled = withoutBlanks({ ...schedule, enabled: !schedule.enabled });
  const remove = () =>
    askFirst("Remove the schedule?", "The job will run only when started.", "Remove", () =>
      api.DELETE(`${JOB}/schedule`, { params }).then(refreshJobs),
    );
  const small = { variant: "subtle", size: "compact-xs" };
  const actions = mayChange && (
    <>
      <Button {...small} onClick={() => change.mutate({ params, body: toggled })}>
        {schedule.enabled ? "Pause" : "Resume"}
      </Button>
      <Button {...small} onClick={remove}>
        Remove
      </Button>
    </>
  );
  return (
    <Section title="Schedule" actions={actions}>
      <Group gap="xs" mb={6}>
        <Text fw={500}>{describe(schedule)}</Text>
        {!schedule.enabled && <Badge color="orange">Paused</Badge>}
      </Group>
      <NextTimes times={job.next_times ?? []} zone={schedule.time_zone} />
    </Section>
  );
}

function Actions({ job }: { job: Job }) {
  const project = useProject();
  const navigate = useNavigate();
  const may = useMay();
  const start = useStart(job);
  const remove = () =>
    askFirst(`Delete ${job.name}?`, "Its past runs stay in the history.", "Delete", async () => {
      await api.DELETE(JOB, { params: aboutJob(project, job.name) });
      await navigate(consoleUrl(project));
    });
  if (!may("operator", job.flow)) {
    return may("viewer", job.flow) && <Dim>You may view this job, but not start it.</Dim>;
  }
  const mayEdit = may("developer", job.flow);
  return (
    <>
      {mayEdit && <IconButton icon={IconTrash} label="Delete the job" onClick={remove} />}
      {mayEdit && job.settings && (
        <Button variant="default" leftSection={<IconPencil />} onClick={() => askForJob({ job })}>
          Edit
        </Button>
      )}
      <Button
        variant="default"
        leftSection={<IconCalendarTime />}
        disabled={job.version == null}
        onClick={() => askForSchedule(job)}
      >
        Schedule
      </Button>
      <Button leftSection={<IconPlayerPlay />} {...start}>
        Start
      </Button>
    </>
  );
}

function Problems({ job }: { job: Job }) {
  return (
    <Alert color="red" icon={<IconAlertCircle />} title="It cannot run as it is">
      <Stack gap={2} className="verbatim">
        {job.problems.map(({ file, line, stage, message }, index) => (
          <div key={index}>
            {message} <Dim>{[file, line && `line ${line}`, stage].filter(Boolean).join(", ")}</Dim>
          </div>
        ))}
      </Stack>
    </Alert>
  );
}

export default function JobPage() {
  const params = aboutJob(useProject(), useParams().job!);
  return (
    <Loaded query={$api.useQuery("get", JOB, { params }, { ...LIVE, gcTime: 0 })}>
      {(job) => (
        <Page title={job.name} actions={<Actions job={job} />}>
          {job.problems.length > 0 && <Problems job={job} />}
          {job.needs_approval && job.version != null && <Approval job={job} />}
          {job.settings && (
            <SimpleGrid cols={2} spacing={40}>
              <Settings job={job} />
              <Timetable job={job} />
            </SimpleGrid>
          )}
          <Section title="History">
            <JobTrend job={job} />
            <RunHistory filter={{ job: job.name }} scope="job" empty="It has not run yet." />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}
