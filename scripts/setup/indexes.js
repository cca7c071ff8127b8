// Where the user's pip would look for a wheel, read without running pip.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { usersPath } from './run.js';

const PIPS_DEFAULT = 'https://pypi.org/simple';

/** From the weakest to the strongest. */
function configFiles() {
  const {
    PIP_CONFIG_FILE: named,
    XDG_CONFIG_DIRS,
    XDG_CONFIG_HOME,
    VIRTUAL_ENV,
    APPDATA,
    PROGRAMDATA,
  } = process.env;
  if (named && /^(\/dev\/null|nul)$/i.test(named)) return [];
  const home = homedir();
  /** @type {Partial<Record<NodeJS.Platform, (string | undefined)[][]>>} */
  const byPlatform = {
    win32: [[PROGRAMDATA && join(PROGRAMDATA, 'pip')], [join(home, 'pip'), APPDATA && join(APPDATA, 'pip')]],
    darwin: [
      ['/Library/Application Support/pip'],
      [join(home, '.pip'), join(home, '.config/pip'), join(home, 'Library/Application Support/pip')],
    ],
  };
  const [system, user] = byPlatform[process.platform] ?? [
    [...(XDG_CONFIG_DIRS || '/etc/xdg').split(delimiter).map((folder) => join(folder, 'pip')), '/etc'],
    [join(home, '.pip'), join(XDG_CONFIG_HOME || join(home, '.config'), 'pip')],
  ];
  const name = process.platform === 'win32' ? 'pip.ini' : 'pip.conf';
  const folders = [...system, ...(named && existsSync(named) ? [] : user), VIRTUAL_ENV];
  return [...folders.map((folder) => folder && join(folder, name)), named]
    .filter((file) => file !== undefined)
    .filter(existsSync);
}

/** An indented line goes on with the value above it, which the usual parsers of INI files do not allow. */
function pipSettings() {
  /** @type {Record<string, Record<string, string>>} */
  const sections = { global: {}, install: {} };
  for (const file of configFiles()) {
    let section = '';
    const text = readFileSync(file, 'utf8').replace(/^\s*[#;].*$/gm, '');
    for (const [, heading, key, value] of text.matchAll(
      /^\uFEFF?\[(.+)\]|^[ \t]*([\w-]+)[ \t]*[=:](.*(?:\r?\n[ \t]+(?![\w-]+[ \t]*=)\S.*)*)/gm,
    )) {
      if (heading) section = heading;
      else if (Object.hasOwn(sections, section))
        sections[section][key.toLowerCase().replaceAll('_', '-')] = value.trim();
    }
  }
  /** @type {(key: string) => string | undefined} */
  return (key) =>
    process.env[`PIP_${key.toUpperCase().replaceAll('-', '_')}`] ||
    (sections.install[key] ?? sections.global[key]);
}

/**
 * The pages and folders that may list a project's wheels, and the environment to fetch them in.
 * @param {string} project
 * @param {string} [ownIndex] its makers', which is asked last
 */
export function placesFor(project, ownIndex) {
  const { env } = process;
  const setting = pipSettings();
  /** @type {(...values: (string | undefined)[]) => string[]} */
  const addresses = (...values) =>
    values
      .flatMap((value) => value?.split(/\s+/) ?? [])
      .filter(Boolean)
      .map((value) => (/^(https?|file):/i.test(value) ? value : pathToFileURL(usersPath(value)).href));
  const named = setting('index-url') ?? (env.UV_DEFAULT_INDEX || env.UV_INDEX_URL);
  const indexes = /^(1|true|yes|on)$/i.test(setting('no-index') ?? '')
    ? []
    : addresses(named || PIPS_DEFAULT, setting('extra-index-url'), env.UV_EXTRA_INDEX_URL, ownIndex);
  const proxy = setting('proxy') ?? env.npm_config_https_proxy;
  const certificates = setting('cert');
  return {
    places: [
      ...addresses(setting('find-links')),
      ...indexes.map((index) => `${index.replace(/\/+$/, '')}/${project}/`),
    ],
    env: {
      ...(proxy && { HTTPS_PROXY: proxy, HTTP_PROXY: proxy }),
      ...(certificates && { NODE_EXTRA_CA_CERTS: certificates }),
      ...env,
    },
  };
}
