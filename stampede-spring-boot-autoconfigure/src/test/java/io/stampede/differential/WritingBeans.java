package io.stampede.differential;

import java.io.IOException;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;

/** Every attribute of {@code @CachePut} and {@code @CacheEvict}, alone and beside other annotations. */
final class WritingBeans {

    private WritingBeans() {}

    static class Writes extends Bean {

        @Autowired
        private ReadingBeans.Reads reads;

        @Autowired
        private ObjectProvider<Writes> self;

        @CachePut("a")
        public String put(String id) throws IOException {
            return source.read();
        }

        @CachePut(
                cacheNames = {"a", "b", "spring"},
                key = "#query.id")
        public String putEverywhere(Query query) throws IOException {
            return source.read();
        }

        @CachePut(cacheNames = "a", key = "#result == null ? 'x' : 'y'")
        public String putByResult() throws IOException {
            return source.read();
        }

        @CachePut(cacheNames = "a", condition = "#id != 'x'")
        public String putConditional(String id) throws IOException {
            return source.read();
        }

        @CachePut(cacheNames = "a", condition = "#result != null")
        public String putConditionalOnResult(String id) throws IOException {
            return source.read();
        }

        @CachePut(cacheNames = "a", unless = "#result?.endsWith('!') == true")
        public String putUnlessMarked(String id) throws IOException {
            return source.read();
        }

        @CachePut(cacheNames = "a", keyGenerator = "lastArgument")
        public String putByGenerator(String id, String other) throws IOException {
            return source.read();
        }

        @CachePut("a")
        public void putNothing(String id) throws IOException {
            source.read();
        }

        @CacheEvict("a")
        public void evict(String id) throws IOException {
            source.read();
        }

        @CacheEvict("a")
        public void evictNoArgument() throws IOException {
            source.read();
        }

        @CacheEvict("a")
        public void evictTwoArguments(String id, String other) throws IOException {
            source.read();
        }

        @CacheEvict("a")
        public void evictVarargs(String... ids) throws IOException {
            source.read();
        }

        @CacheEvict("a")
        public void evictRecord(Query query) throws IOException {
            source.read();
        }

        @CacheEvict("byList")
        public void evictList(List<String> ids) throws IOException {
            source.read();
        }

        @CacheEvict(
                cacheNames = {"b", "spring", "a"},
                key = "#id")
        public void evictEverywhere(String id) throws IOException {
            source.read();
        }

        @CacheEvict(cacheNames = "a", key = "#result == null ? 'x' : 'y'")
        public String evictByResult() throws IOException {
            return source.read();
        }

        @CacheEvict(cacheNames = "a", condition = "#id != 'x'")
        public void evictConditional(String id) throws IOException {
            source.read();
        }

        @CacheEvict(cacheNames = "a", condition = "#result != null")
        public String evictConditionalOnResult(String id) throws IOException {
            return source.read();
        }

        @CacheEvict(cacheNames = "a", keyGenerator = "lastArgument")
        public void evictByGenerator(String id, String other) throws IOException {
            source.read();
        }

        @CacheEvict(cacheNames = "a", beforeInvocation = true)
        public void evictBefore(String id) throws IOException {
            source.read();
        }

        @CacheEvict(cacheNames = "a", allEntries = true)
        public void evictAll(String id) throws IOException {
            source.read();
        }

        @CacheEvict(
                cacheNames = {"a", "b"},
                allEntries = true,
                beforeInvocation = true)
        public void evictAllBefore() throws IOException {
            source.read();
        }

        @CacheEvict("shapes")
        public void evictShapedAsList(List<String> ids) throws IOException {
            source.read();
        }

        @CachePut("shapes")
        public String putShapedAsArguments(String id, String other) throws IOException {
            return source.read();
        }

        @CacheEvict(cacheResolver = "byArgument")
        public void evictResolved(String id) throws IOException {
            source.read();
        }

        @CachePut("a")
        public String putAfterEvicting(String id) throws IOException {
            self.getObject().evict(id);
            return source.read();
        }

        @CacheEvict("a")
        public String readThenEvict(String id) throws IOException {
            return reads.sync(id) + source.read();
        }

        @CacheEvict(cacheNames = "a", beforeInvocation = true)
        public String evictThenRead(String id) throws IOException {
            return reads.sync(id) + source.read();
        }

        @CachePut("a")
        public String readThenPut(String id) throws IOException {
            return reads.sync(id) + source.read();
        }
    }

    static class Combinations extends Bean {

        @Caching(
                cacheable = {
                    @Cacheable(cacheNames = "a", key = "#p0 ?: 0L"),
                    @Cacheable(cacheNames = "b", key = "#p1 ?: 0L")
                })
        public String twoReads(String id, String other) throws IOException {
            return source.read();
        }

        @Caching(
                cacheable = {
                    @Cacheable(cacheNames = "a", condition = "#id != 'x'"),
                    @Cacheable(cacheNames = "b", unless = "#result?.endsWith('!') == true")
                })
        public String twoConditionalReads(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CachePut("b")
        public String readAndPut(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", condition = "#other != 'x'", key = "#id ?: 0L")
        @CachePut(cacheNames = "a", condition = "#other == 'x'", key = "#id ?: 0L")
        public String readOrPut(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CachePut(cacheNames = "b", condition = "#result != null")
        public String readAndPutOnResult(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CacheEvict("b")
        public String readAndEvictAnother(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CacheEvict("spring")
        public String readAndEvictNotAdopted(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CacheEvict("a")
        public String readAndEvict(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        @CacheEvict(cacheNames = "a", beforeInvocation = true, condition = "#id == 'x'")
        public String evictAndRead(String id) throws IOException {
            return source.read();
        }

        @Caching(put = @CachePut("a"), evict = @CacheEvict(cacheNames = "a", allEntries = true))
        public String putAndClear(String id) throws IOException {
            return source.read();
        }

        @Caching(
                put = @CachePut("a"),
                evict = @CacheEvict(cacheNames = "a", allEntries = true, beforeInvocation = true))
        public String clearAndPut(String id) throws IOException {
            return source.read();
        }

        @Caching(
                put = {@CachePut("a"), @CachePut(cacheNames = "a", key = "'x'")},
                evict = {@CacheEvict("b"), @CacheEvict("spring")})
        public String severalWrites(String id) throws IOException {
            return source.read();
        }
    }
}
