sources = files(
  'batch.c',
  'compile.c',
  'depfile.c',
  'guard.c',
  'inputs.c',
  'jobserver.c',
  'listing.c',
  'names.c',
  'outputs.c',
  'pool.c',
  'progress.c',
  'rows.c',
  'select.c',
  'survey.c',
  'variants.c',
  'worker.c',
)
uses = [layer['compiler'], layer['qualify'], layer['report']]
