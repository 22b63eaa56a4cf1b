# The agent and the takeout service, for compose.yaml. It keeps the compiler, so it is no image to
# deploy.
FROM debian:12-slim
WORKDIR /src
COPY scripts scripts
RUN scripts/setup agent
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DPOOLWATCH_BUILD_EXAMPLES=ON \
    && cmake --build build --target poolwatch_program takeout \
    && install build/bin/poolwatch build/bin/takeout /usr/local/bin \
    && install -d -o nobody -m 700 /run/poolwatch
USER nobody
