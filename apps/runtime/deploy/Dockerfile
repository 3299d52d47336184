# From the top of the repository:
#   npm run pack && docker build -f apps/runtime/deploy/Dockerfile -t IMAGE tarballs
FROM node:24-slim
WORKDIR /opt/slipway
COPY slipway-*.tgz ./
RUN npm install ./slipway-*.tgz && rm slipway-*.tgz && npm cache clean --force
USER 1000
ENTRYPOINT ["/opt/slipway/node_modules/.bin/slipway"]
