package com.example

import io.stampede.StampedeSafe
import java.net.HttpURLConnection
import java.net.URI
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT
import org.springframework.boot.test.context.TestComponent
import org.springframework.boot.test.web.server.LocalServerPort
import org.springframework.context.annotation.Import

interface Priced {
    fun price(id: String, rate: Int = 1): Int

    fun badInherited(id: String) = price(id, 2)
}

/** Each function whose name begins with `bad` bypasses the proxy. What the compiler adds by itself does not. */
@TestComponent
class Prices : Priced {

    @StampedeSafe(name = "prices", ttl = "1h")
    override fun price(id: String, rate: Int) = id.length * rate

    @StampedeSafe(name = "quotes", ttl = "1h")
    fun quote(id: String, rate: Int = 1) = id.length * rate

    @StampedeSafe(name = "later", ttl = "1h")
    suspend fun later(id: String): Int {
        yield()
        return id.length
    }

    fun badDefaultArgument(id: String) = quote(id)

    fun badLambda(id: String) = lazy { price(id, 2) }.value

    fun badReference(id: String) = callWith(id, this::price)

    fun badScope(id: String) = with(this) { price(id, 2) }

    suspend fun badAfterSuspending(id: String): Int {
        yield()
        yield()
        return later(id) + 1
    }

    suspend fun badInCoroutine(id: String) = coroutineScope { later(id) + 1 }

    private fun callWith(id: String, function: (String, Int) -> Int) = function(id, 2)
}

@Import(Prices::class)
@SpringBootTest(
    webEnvironment = RANDOM_PORT,
    properties = [
        "server.address=127.0.0.1",
        "spring.data.redis.url=redis://127.0.0.1:\${REDIS_PORT}",
        "stampede.defaults.mode=local",
        "stampede.defaults.fleet-evictions=false",
        "management.endpoints.web.exposure.include=stampede",
        "management.endpoint.stampede.access=unrestricted",
    ],
)
class EndpointTest {

    @Autowired lateinit var prices: Prices

    @LocalServerPort var port = 0

    @Test
    fun `the advice names the functions that bypass the proxy`() {
        val callers = Regex("""\.([\w$]+) calls \S+ on 'this'""").findAll(url("").readText()).map { it.groupValues[1] }

        assertThat(callers.toList()).containsExactlyInAnyOrder(
            "badInherited",
            "badDefaultArgument",
            "badLambda",
            "badReference",
            "badScope",
            "badAfterSuspending",
            "badInCoroutine",
        )
    }

    @Test
    fun `WebFlux refuses an unclear DELETE`() {
        prices.price("a")

        for (query in listOf("id=1", "id", "name=prices", "key", "key=", "tag", "tag=a&tag=b")) {
            val request = url("/prices?$query").openConnection() as HttpURLConnection
            request.requestMethod = "DELETE"
            request.setRequestProperty("Connection", "close")
            assertThat(request.responseCode).describedAs(query).isEqualTo(400)
        }

        assertThat(url("/prices").readText()).contains("\"entries\":1")
    }

    private fun url(path: String) = URI("http://127.0.0.1:$port/actuator/stampede$path").toURL()
}
