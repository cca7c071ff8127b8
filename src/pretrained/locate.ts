import { dirname } from 'node:path';
import { AcclimateError } from '../errors.js';
import type { Control } from '../progress.js';
import { folderFiles, kindOf, type ModelFiles } from './files.js';
import { hubFiles } from './hub/repository.js';

export interface OpenOptions extends Control {
  /** A branch, tag or commit on the hub. */
  revision?: string | undefined;
}

const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;

/** A mistyped path may be private, so `models/typo` is not sent anywhere when `models` is a folder here. */
async function isHubName(name: string): Promise<boolean> {
  if (!HUB_NAME.test(name) || /--|\.\./.test(name)) return false;
  return !name.includes('/') || (await kindOf(dirname(name))) !== 'folder';
}

export async function locate(name: string, options: OpenOptions): Promise<ModelFiles> {
  const kind = await kindOf(name);
  if (kind === 'folder') {
    if (options.revision === undefined) return folderFiles(name);
    const message = 'This is a folder, and only a model on the hub has revisions. Leave the revision out.';
    throw new AcclimateError('OPTION_INVALID', message, { file: name });
  }
  if (kind === undefined && (await isHubName(name))) return hubFiles(name, options);
  const message =
    kind === 'file'
      ? 'This is a file. Give the folder that holds config.json and the weights.'
      : HUB_NAME.test(name) && name.includes('/')
        ? `There is no such model in the folder ${dirname(name)}. Check the path; for a hub model of this name, run from another folder.`
        : 'There is no such folder. Check the path, or give a hub name such as dslim/bert-base-NER.';
  throw new AcclimateError('MODEL_NOT_FOUND', message, { file: name });
}
