# Serves an export, with no libtorch, compiler or Python. Put acclimate's tarball and the export, served/, beside this file.
#   docker build -t tagger .
#   docker run -p 127.0.0.1:8080:8080 -e ACCLIMATE_SERVE_TOKEN tagger
FROM node:22-slim AS packages
WORKDIR /install
COPY acclimate-[0-9]*.tgz ./
RUN npm install --ignore-scripts --no-audit --no-fund ./acclimate-*.tgz onnxruntime-node@1
RUN node node_modules/acclimate/scripts/setup/for-serving.js /app

FROM node:22-slim
WORKDIR /app
COPY --from=packages /app ./
COPY --chown=node served ./served
USER node
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["node", "node_modules/acclimate/dist/cli/main.js", "serve", "served", "--host", "0.0.0.0"]
