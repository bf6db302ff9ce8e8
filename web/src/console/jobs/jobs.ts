import { $api, refresh, type Schemas } from "../../api/client";
import { LIVE, useInProject } from "../hooks";

export type Job = Schemas["JobView"];

export const JOBS = "/api/projects/{project}/jobs";
export const JOB = `${JOBS}/{job}` as const;

export const aboutJob = (project: string, job: string) => ({ path: { project, job } });

export const refreshJobs = () => refresh(JOBS);

export const useJobs = (options?: typeof LIVE) =>
  $api.useQuery("get", JOBS, { params: useInProject().params }, options);

export const isRunnable = ({ kind }: Schemas["ListedFile"]) =>
  kind === "flow" || kind === "sequence";

/** Flows and sequences, for a list box. */
export const flowChoices = (files: Schemas["ListedFile"][]) =>
  files
    .filter(isRunnable)
    .map(({ path }) => ({ value: path, label: path.replace(/^flows\/|\.ya?ml$/g, "") }));
