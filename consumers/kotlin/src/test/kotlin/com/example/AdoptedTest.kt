package com.example

import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.boot.test.context.TestComponent
import org.springframework.boot.test.context.TestConfiguration
import org.springframework.cache.CacheManager
import org.springframework.cache.annotation.CacheEvict
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Import
import org.springframework.data.redis.cache.RedisCacheManager
import org.springframework.data.redis.connection.RedisConnectionFactory

@TestComponent
class LoadNumbers(private val database: Database) {

    @Cacheable("numbers")
    suspend fun find(id: String): Int = query(id)

    @Cacheable("numbers", sync = true)
    suspend fun findSynchronized(id: String): Int = query(id)

    @CacheEvict("numbers")
    suspend fun changed(id: String) = delay(1)

    private suspend fun query(id: String): Int {
        delay(100)
        return database.query(id)!!.load
    }
}

@Import(LoadNumbers::class)
@SpringBootTest(
    properties = [
        "spring.data.redis.url=redis://127.0.0.1:\${REDIS_PORT}",
        "stampede.caches.numbers.adopt=true",
    ],
)
class AdoptedTest {

    @EnableCaching
    @TestConfiguration
    class Caching {
        @Bean
        fun cacheManager(redis: RedisConnectionFactory): CacheManager = RedisCacheManager.create(redis)
    }

    @Autowired lateinit var numbers: LoadNumbers

    @Test
    fun `callers of a suspending function share a load until it is evicted`() = runBlocking<Unit> {
        assertThat((1..5).map { async { numbers.find("plain") } }.awaitAll()).containsOnly(1)

        numbers.changed("plain")

        assertThat(numbers.find("plain")).isEqualTo(2)
    }

    @Test
    fun `a synchronized suspending function runs once`() = runBlocking<Unit> {
        assertThat((1..5).map { async { numbers.findSynchronized("sync") } }.awaitAll()).containsOnly(1)
        assertThat(numbers.find("sync")).isEqualTo(1)
    }
}
