# Build it from the root of the repository: docker build -f examples/embedding-service/Dockerfile -t embeddings .

FROM rust:1-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends patchelf python3-dev python3-venv
RUN python3 -m venv /venv && /venv/bin/pip install --no-cache-dir torch==2.15.0 transformers==5.27.1
ENV VIRTUAL_ENV=/venv PATH=/venv/bin:$PATH TENSORLINK_BACKENDS=cpu
WORKDIR /source/examples/embedding-service
COPY python /source/python
COPY examples/embedding-service/export_model.py .
RUN python3 export_model.py /model
COPY . /source
RUN cargo install --locked --path ../../crates/cli \
 && cargo build --release --locked \
 && cargo tensorlink bundle target/release/embedding-service target/release/embed --out /dist \
      --strip --keep-for /model/model.pt2

FROM debian:bookworm-slim
COPY --from=build /dist /service
COPY --from=build /model /model
USER nobody
EXPOSE 8080
CMD ["/service/embedding-service", "/model", "0.0.0.0:8080"]
