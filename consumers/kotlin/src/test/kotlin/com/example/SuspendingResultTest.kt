package com.example

import io.stampede.StampedeSafe
import io.stampede.autoconfigure.StampedeAutoConfiguration
import java.io.IOException
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration
import org.springframework.boot.test.context.runner.ApplicationContextRunner
import org.springframework.core.SpringVersion

open class Attempts {
    @StampedeSafe(ttl = "1h", key = "'one'")
    open suspend fun attemptSuspending(result: () -> Result<String>): Result<String> {
        delay(5)
        return result()
    }
}

class SuspendingResultTest {

    @Test
    fun `a suspending function returns its Result unchanged, or stops start-up where Spring would change it`() {
        val down = IOException("down")
        val results = listOf<() -> Result<String>>({ Result.failure(down) }, { Result.success("a") }, { Result.success("b") })

        ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration::class.java, StampedeAutoConfiguration::class.java))
            .withUserConfiguration(Attempts::class.java)
            .run { context ->
                if (SpringVersion.getVersion()!!.startsWith("6.")) {
                    assertThat(context.startupFailure).hasStackTraceContaining("returns the value class kotlin.Result")
                } else {
                    val attempts = context.getBean(Attempts::class.java)
                    assertThat(results.map { runBlocking { attempts.attemptSuspending(it) }.getOrElse { e -> e } })
                        .isEqualTo(listOf(down, "a", "a"))
                }
            }
    }
}
