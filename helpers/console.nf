// What the run prints itself.

// Nextflow draws its progress again and again, with every message so far. In a file, each drawing stays.
def printAtExit(text) {
    log.debug(text)
    Runtime.runtime.addShutdownHook(new Thread({ System.out.println("\n${text}\n") } as Runnable))
}

// An entry's failed task is not ignored, as Nextflow would say: the summary has the reason.
def hideIgnoredErrors() {
    def reply = ch.qos.logback.core.spi.FilterReply
    org.slf4j.LoggerFactory.getLogger('ROOT').iteratorForAppenders().findAll { appender -> !appender.hasProperty('file') }.each { console ->
        console.addFilter({ event -> event.message?.endsWith('-- Error is ignored') ? reply.DENY : reply.NEUTRAL } as ch.qos.logback.core.filter.Filter)
    }
}
