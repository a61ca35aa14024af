FROM node:22-slim
WORKDIR /lab
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY *.js ./
USER node
