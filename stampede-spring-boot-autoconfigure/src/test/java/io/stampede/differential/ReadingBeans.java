package io.stampede.differential;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;

/** Every attribute of {@code @Cacheable}. The keys are chosen so that different methods meet in the same entries. */
final class ReadingBeans {

    private ReadingBeans() {}

    static class Keys extends Bean {

        public static final String REGION = "y";

        @Cacheable("a")
        public String plain(String id) throws IOException {
            return source.read();
        }

        @Cacheable("b")
        public String plainInB(String id) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String noArgument() throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String twoArguments(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String varargs(String... ids) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String byRecord(Query query) throws IOException {
            return source.read();
        }

        @Cacheable("shapes")
        public String shapedAsList(List<String> ids) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "shapes", key = "{#id, #other}")
        public String shapedAsInlineList(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable("shapes")
        public String shapedAsArguments(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable("shapes")
        public String shapedAsLong(long id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "shapes", key = "#id == null ? 0L : #id.length()")
        public String shapedByTheCall(String id) throws IOException {
            return source.read();
        }

        @Cacheable("byList")
        public String byList(List<String> ids) throws IOException {
            return source.read();
        }

        @Cacheable("a")
        public String byNumber(long id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#other")
        public String byName(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#p0")
        public String byPosition(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#a1 ?: #root.args[0]")
        public String byRootArguments(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#query.id")
        public String byProperty(Query query) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "b", key = "{#id, #other}")
        public String byInlineList(String id, String other) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "'x'")
        public String byConstant(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#root.methodName")
        public String x(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "method.name")
        public String y(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#root.target.REGION")
        public String byTarget(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "targetClass.simpleName == 'Keys' ? #id : 'y'")
        public String byTargetClass(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#root.caches[0].name == 'a' ? #id : 'y'")
        public String byCaches(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "@regions.get(0)")
        public String byBean(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "T(java.util.Objects).toString(#id, 'x')")
        public String byStaticMethod(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#missing ?: #id")
        public String byUnknownVariable(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", keyGenerator = "lastArgument")
        public String byGenerator(String id, String other) throws IOException {
            return source.read();
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Cacheable("a")
    @interface InA {}

    static class Reads extends Bean {

        @Autowired
        private ObjectProvider<Reads> self;

        @Cacheable(cacheNames = "a", condition = "#id != 'x'")
        public String conditional(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", condition = "#missing == null")
        public String conditionalOnUnknownVariable(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", key = "#id", condition = "#id != null")
        public String guardedKey(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", unless = "#result?.endsWith('!') == true")
        public String unlessMarked(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", unless = "#result == null")
        public String unlessNull(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", sync = true)
        public String sync(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", sync = true, condition = "#id != 'x'")
        public String syncConditional(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheNames = "a", cacheManager = "cacheManager")
        public String namedManager(String id) throws IOException {
            return source.read();
        }

        @Cacheable({"a", "b"})
        public String twoCaches(String id) throws IOException {
            return source.read();
        }

        @Cacheable(
                cacheNames = {"b", "a"},
                unless = "#result?.endsWith('!') == true")
        public String twoCachesUnlessMarked(String id) throws IOException {
            return source.read();
        }

        @Cacheable("spring")
        public String notAdopted(String id) throws IOException {
            return source.read();
        }

        @Cacheable(cacheResolver = "springOnly")
        public String resolved(String id) throws IOException {
            return source.read();
        }

        @InA
        public String composed(String id) throws IOException {
            return source.read();
        }

        @Cacheable("b")
        public String nested(String id) throws IOException {
            return self.getObject().sync(id) + source.read();
        }

        @Cacheable(cacheNames = "a", unless = "#result.endsWith('!')")
        public String nestedWithOneKey(String id) throws IOException {
            return self.getObject().unlessNull(id) + source.read();
        }

        @Cacheable(cacheResolver = "byArgument")
        public String resolvedByArgument(String id) throws IOException {
            return source.read();
        }

        public String selfInvocation(String id) throws IOException {
            return unlessNull(id) + source.read();
        }
    }
}
