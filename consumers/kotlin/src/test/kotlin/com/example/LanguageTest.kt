package com.example

import io.stampede.Stampede
import io.stampede.StampedeBatch
import io.stampede.StampedeEvict
import io.stampede.StampedeSafe
import java.io.IOException
import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CoroutineStart.UNDISPATCHED
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.context.annotation.Import

@JvmInline value class OrderId(val value: Long)

@JvmInline value class CustomerId(val value: Long)

/** A cached function that returns a number answers with the number of its load. */
open class Orders {
    private val loads = AtomicInteger()

    @StampedeSafe(name = "orders", ttl = "1h", tags = ["#id"])
    open fun find(id: OrderId) = loads.incrementAndGet()

    @StampedeSafe(name = "lines", ttl = "1h")
    open fun line(id: OrderId, number: Int) = loads.incrementAndGet()

    @StampedeBatch
    @StampedeSafe(name = "batches", ttl = "1h")
    open fun findAll(ids: List<OrderId>) = ids.associateWith { loads.incrementAndGet() }

    @StampedeSafe(ttl = "1h")
    open fun byAnyId(id: Any) = loads.incrementAndGet()

    @StampedeEvict(name = "orders", key = "#ids[0]")
    open fun firstChanged(ids: List<OrderId>) {}

    @StampedeEvict(name = "orders")
    open fun perhapsChanged(id: OrderId?) {}

    @StampedeEvict(tags = ["#ids"])
    open fun allChanged(ids: List<OrderId>) {}

    @StampedeEvict(name = "lines")
    open fun lineChanged(id: OrderId?, number: Int) {}

    @StampedeEvict(name = "batches")
    open fun changed(id: OrderId) {}

    @StampedeSafe(ttl = "1h", key = "'one'")
    open fun attempt(result: () -> Result<String>): Result<String> = result()

    @StampedeSafe(ttl = "1h", key = "'one'")
    open fun attemptLater(result: () -> Result<String>) = CompletableFuture.completedFuture(result())

    @StampedeSafe(name = "pages", ttl = "1h", key = "#id", unless = "#result != 'public'")
    open suspend fun page(id: Int, user: String): String {
        delay(50)
        return user
    }
}

@SpringBootTest(
    properties = [
        "stampede.defaults.mode=local",
        "stampede.defaults.fleet-evictions=false",
        "stampede.caches.pages.upstream=site",
        "stampede.upstreams.site.concurrency=1",
    ],
)
@Import(Orders::class)
class LanguageTest {

    @Autowired lateinit var orders: Orders

    @Autowired lateinit var stampede: Stampede

    private val id = OrderId(1)

    private fun assertEvicts(read: () -> Any?, evict: () -> Unit) {
        val before = read()
        assertThat(read()).isEqualTo(before)
        evict()
        assertThat(read()).isNotEqualTo(before)
    }

    @Test
    fun `an eviction reaches a value class in either of its forms`() {
        assertEvicts({ orders.find(id) }) { orders.firstChanged(listOf(id)) }
        assertEvicts({ orders.find(id) }) { orders.perhapsChanged(id) }
        assertEvicts({ orders.find(id) }) { orders.allChanged(listOf(id)) }
        assertEvicts({ orders.find(id) }) { stampede.cache("orders").evict(id) }
        assertEvicts({ orders.line(id, 2) }) { orders.lineChanged(id, 2) }
        assertEvicts({ orders.findAll(listOf(id)) }) { orders.changed(id) }
    }

    @Test
    fun `value classes that hold the same value are different keys`() {
        assertThat(orders.byAnyId(OrderId(1))).isNotEqualTo(orders.byAnyId(CustomerId(1)))
    }

    @Test
    fun `a failed Result is returned and not cached`() {
        val down = IOException("down")
        val results = listOf<() -> Result<String>>({ Result.failure(down) }, { Result.success("a") }, { Result.success("b") })
        val expected = listOf(down, "a", "a")

        assertThat(results.map { orders.attempt(it).getOrElse { e -> e } }).isEqualTo(expected)
        assertThat(results.map { orders.attemptLater(it).join().getOrElse { e -> e } }).isEqualTo(expected)
    }

    @Test
    fun `coroutines on one thread get their own rejected results, and queue for permits without blocking it`() {
        val users = listOf("ann", "bob", "cy", "di")

        val pages = runBlocking {
            users.mapIndexed { i, user -> async(start = UNDISPATCHED) { orders.page(i % 2, user) } }.awaitAll()
        }

        assertThat(pages).isEqualTo(users)
    }
}
