package com.example.benchmark

import com.github.benmanes.caffeine.cache.Caffeine
import io.stampede.StampedeSafe
import io.stampede.autoconfigure.StampedeAutoConfiguration
import java.time.Duration
import java.util.Locale
import java.util.concurrent.atomic.AtomicLong
import kotlinx.coroutines.runBlocking
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.cache.caffeine.CaffeineCacheManager
import org.springframework.context.ConfigurableApplicationContext
import org.springframework.context.annotation.Bean

private const val ENTRIES = 10_000L
private const val CALLS = 1024
private const val HIT_TURNS = 1000
private const val MISS_TURNS = 150

private val loads = AtomicLong()

data class Item(val id: Long, val name: String)

private fun load(id: Long) = Item(id, "An item").also { loads.incrementAndGet() }

interface Items {
    suspend fun find(id: Long): Item
}

open class SafeItems : Items {
    @StampedeSafe(name = "items", ttl = "1h")
    override suspend fun find(id: Long) = load(id)
}

open class PlainItems : Items {
    @Cacheable("items")
    override suspend fun find(id: Long) = load(id)
}

@EnableAutoConfiguration(exclude = [DataRedisAutoConfiguration::class])
class WithStampede

@EnableCaching
@EnableAutoConfiguration(exclude = [DataRedisAutoConfiguration::class, StampedeAutoConfiguration::class])
class WithCaffeine {

    /** Spring caches a suspend function only in Caffeine's async mode. */
    @Bean
    fun cacheManager() = CaffeineCacheManager().apply {
        setCaffeine(Caffeine.newBuilder().maximumSize(ENTRIES).expireAfterWrite(Duration.ofHours(1)))
        setAsyncCacheMode(true)
    }
}

private fun start(vararg beans: Class<*>): ConfigurableApplicationContext = SpringApplicationBuilder(*beans)
    .properties(
        "spring.main.web-application-type=none",
        "spring.main.banner-mode=off",
        "spring.data.redis.repositories.enabled=false",
        "logging.level.root=warn",
        "stampede.defaults.mode=LOCAL",
        "stampede.defaults.maximum-size=$ENTRIES",
    )
    .run()

private suspend fun microsPerCall(items: Items, firstId: Long): Double {
    val began = System.nanoTime()
    for (id in firstId until firstId + CALLS) {
        check(items.find(id).id == id)
    }
    return (System.nanoTime() - began) / 1000.0 / CALLS
}

/** The two caches take turns. As many turns go unmeasured first, for the JIT compiler. */
private suspend fun printRow(label: String, both: List<Items>, turns: Int, miss: Boolean) {
    val loadsBefore = loads.get()
    val rounds = (1L..2L * turns).map { turn -> both.map { microsPerCall(it, if (miss) turn * CALLS else 0) } }
    val made = loads.get() - loadsBefore
    check(made == if (miss) 2L * turns * CALLS * both.size else 0) { "$label made $made loads" }
    val (ours, peer) = both.indices.map { side -> rounds.drop(turns).map { it[side] }.sorted()[turns / 2] }
    println("| %s | %.2f us | %.2f us | %.2f x |".format(Locale.ROOT, label, ours, peer, peer / ours))
}

/** `scripts/benchmark suspend`: hits and misses of a suspend function in LOCAL, from one coroutine. */
fun main() {
    start(WithStampede::class.java, SafeItems::class.java).use { ours ->
        start(WithCaffeine::class.java, PlainItems::class.java).use { peer ->
            val both = listOf(ours, peer).map { it.getBean(Items::class.java) }
            println("### A suspend function in one process\n\n| | Stampede | @Cacheable | As fast |\n|---|---|---|---|")
            runBlocking {
                both.forEach { microsPerCall(it, 0) }
                printRow("A hit", both, HIT_TURNS, miss = false)
                printRow("A miss", both, MISS_TURNS, miss = true)
            }
        }
    }
}
