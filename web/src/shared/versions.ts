import { $api } from "../api/client";

export const VERSIONS = "/api/projects/{project}/versions";

export const useVersions = (project: string, path: string | null | undefined) =>
  $api.useQuery(
    "get",
    VERSIONS,
    { params: { path: { project }, query: { path: path ?? "" } } },
    { enabled: !!path, gcTime: 0 },
  );
