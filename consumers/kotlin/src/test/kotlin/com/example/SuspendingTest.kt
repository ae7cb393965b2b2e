package com.example

import java.io.IOException
import java.net.URI
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart.UNDISPATCHED
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT
import org.springframework.boot.test.web.server.LocalServerPort
import org.springframework.test.context.TestPropertySource

@TestPropertySource(properties = ["stampede.defaults.mode=local"])
class LocalTest : SuspendingFunctions("LOCAL")

@TestPropertySource(properties = ["stampede.defaults.mode=lease", "stampede.defaults.near-cache=false"])
class LeaseTest : SuspendingFunctions("LEASE")

@SpringBootTest(
    webEnvironment = RANDOM_PORT,
    properties = [
        "server.address=127.0.0.1",
        "spring.data.redis.url=redis://127.0.0.1:\${REDIS_PORT}",
        "stampede.redis.key-prefix=kotlin",
        "stampede.redis.timeout=5s",
        "management.endpoints.web.exposure.include=stampede,stampededashboard",
    ],
)
abstract class SuspendingFunctions(private val mode: String) {

    @Autowired lateinit var products: Products

    @Autowired lateinit var database: Database

    @LocalServerPort var port = 0

    @Test
    fun `a second call is a hit`() = test {
        repeat(2) { assertThat(products.find("a")).isEqualTo(Product("a", 1)) }
    }

    @Test
    fun `null is cached`() = test {
        repeat(2) { assertThat(products.find("missing")).isNull() }
        assertThat(database.queries["missing"]).isEqualTo(1)
    }

    @Test
    fun `expressions see the arguments and the result`() = test {
        assertThat(List(3) { products.loadNumber("numbered", it) }).containsExactly(1, 2, 2)
    }

    @Test
    fun `callers on one thread share a load without blocking it`() = test {
        val gate = gate("hot")
        val callers = List(200) { async(start = UNDISPATCHED) { products.find("hot") } }

        gate.complete(Unit)

        assertThat(callers.awaitAll()).containsOnly(Product("hot", 1))
    }

    @Test
    fun `cancelling the first caller harms no other`() = test {
        val gate = gate("shared")
        val first = async(start = UNDISPATCHED) { products.find("shared") }
        while (database.queries["shared"] == null) delay(5)
        val second = async(start = UNDISPATCHED) { products.find("shared") }

        first.cancelAndJoin()
        gate.complete(Unit)

        assertThat(second.await()).isEqualTo(Product("shared", 1))
        assertThat(products.find("shared")).isEqualTo(Product("shared", 1))
    }

    @Test
    fun `an exception arrives unwrapped and is not cached`() = test {
        gate("failing").completeExceptionally(IOException("down"))
        assertThat(runCatching { products.find("failing") }.exceptionOrNull()).isInstanceOf(IOException::class.java)

        database.gates.remove("failing")

        assertThat(products.find("failing")).isEqualTo(Product("failing", 2))
    }

    @Test
    fun `a suspending function evicts by its arguments or its result`() = test {
        val old = products.find("edited")!!

        products.changed("edited")
        assertThat(products.find("edited")).isEqualTo(Product("edited", 2))

        assertThat(products.save(old)).isEqualTo(old)
        assertThat(products.find("edited")).isEqualTo(Product("edited", 3))
    }

    @Test
    fun `WebFlux serves hits, the endpoint and the dashboard`() {
        repeat(2) { assertThat(get("/products/web")).contains("\"load\":1") }
        assertThat(get("/actuator/stampede/products")).contains("\"mode\":\"$mode\"")
        assertThat(get("/actuator/stampededashboard")).contains("<html")
    }

    private fun gate(id: String) = CompletableDeferred<Unit>().also { database.gates[id] = it }

    private fun get(path: String): String {
        val connection = URI("http://127.0.0.1:$port$path").toURL().openConnection()
        connection.readTimeout = 30_000
        // Reactor Netty 1.2 can stop reading a connection that is used again at once (reactor-netty issue 4361).
        connection.setRequestProperty("Connection", "close")
        return connection.getInputStream().use { it.readBytes().decodeToString() }
    }

    private fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking { withTimeout(30_000, body) }
}
