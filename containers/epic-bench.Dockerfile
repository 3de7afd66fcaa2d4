# The image of the workflow's steps. It holds their dependencies; Nextflow brings the code from bin/.
ARG BASE=python:3.13.7-slim-trixie
FROM $BASE

COPY containers/install-packages requirements/steps.txt /opt/build/
RUN /opt/build/install-packages /opt/build/steps.txt

# Matplotlib wants a cache that it can write to, and a task has no home.
ENV PATH=/opt/venv/bin:$PATH MPLCONFIGDIR=/var/cache/matplotlib
ENV ORT_DISABLE_TELEMETRY=1
RUN python3 -c 'import matplotlib.font_manager' && chmod -R a+rwX $MPLCONFIGDIR
CMD ["bash"]
