FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/cutcard \
    && /opt/cutcard/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --create-home --uid 10001 cutcard
COPY --from=build /opt/cutcard /opt/cutcard
ENV PATH="/opt/cutcard/bin:$PATH" PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/cutcard
EXPOSE 8000
ENTRYPOINT ["cutcard"]
CMD ["serve", "--host", "0.0.0.0"]
