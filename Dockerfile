FROM python:3.11-slim

# One image serves the site and the workers: PyPI's torch brings its own CUDA libraries.
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && rm -r /src

RUN useradd --create-home --uid 1000 ugldstudy && install -d -o ugldstudy /data /models
USER ugldstudy
WORKDIR /data
ENV UGLDSTUDY_HOME=/data HF_HOME=/models PYTHONUNBUFFERED=1
CMD ["ugldstudy", "--help"]
