package io.stampede;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.core.importer.Location;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.library.Architectures;
import io.stampede.core.cache.DeferringTransaction;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.cache.Writes;
import io.stampede.core.store.Backend;
import io.stampede.objects.inspect.Difference;
import io.stampede.objects.model.ClassFile;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.protocol.Script;
import java.util.Arrays;
import org.jspecify.annotations.NullMarked;

/** The layers and owners of docs/contributing/architecture.md. */
@AnalyzeClasses(
        packages = "io.stampede",
        importOptions = {ImportOption.DoNotIncludeTests.class, ArchitectureTest.LibraryOnly.class})
class ArchitectureTest {

    static final class LibraryOnly implements ImportOption {
        @Override
        public boolean includes(Location location) {
            return !location.contains("/io/stampede/testing/");
        }
    }

    @ArchTest
    static final ArchRule PACKAGES_FORM_NO_CYCLE =
            slices().matching("io.stampede.(**)").should().beFreeOfCycles();

    @ArchTest
    static final ArchRule CALLS_FLOW_ONE_WAY = Architectures.layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .ensureAllClassesAreContainedInArchitecture()
            .layer("api")
            .definedBy("io.stampede")
            .layer("objects")
            .definedBy(packages("objects"))
            .layer("core")
            .definedBy(packages("core"))
            .layer("redis")
            .definedBy(packages("redis"))
            .layer("spring")
            .definedBy(packages("spring"))
            .layer("monitor")
            .definedBy(packages("monitor"))
            .layer("autoconfigure")
            .definedBy(packages("autoconfigure"))
            .whereLayer("api")
            .mayNotAccessAnyLayer()
            .whereLayer("objects")
            .mayNotAccessAnyLayer()
            .whereLayer("core")
            .mayOnlyAccessLayers("api", "objects")
            .whereLayer("redis")
            .mayOnlyAccessLayers("api", "objects", "core")
            .whereLayer("spring")
            .mayOnlyAccessLayers("api", "objects", "core")
            .whereLayer("monitor")
            .mayOnlyAccessLayers("api", "objects", "core");

    private static final String[] ENGINE = packages("core.cache", "core.load", "core.warm");

    @ArchTest
    static final ArchRule STORES_KNOW_NOTHING_OF_THE_ENGINE = noClasses()
            .that()
            .resideInAnyPackage(packages("redis", "core.local", "core.store", "core.budget", "core.policy"))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(ENGINE);

    @ArchTest
    static final ArchRule ONLY_THE_WIRING_CHOOSES_A_STORE = noClasses()
            .that()
            .resideOutsideOfPackages(packages("core.local", "redis", "autoconfigure"))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(packages("core.local"));

    @ArchTest
    static final ArchRule THE_ENGINE_KNOWS_NO_FRAMEWORK = classes()
            .that()
            .resideInAnyPackage(
                    packages("core.cache", "core.load", "core.warm", "core.store", "core.budget", "core.concurrent"))
            .should()
            .onlyDependOnClassesThat()
            .resideInAnyPackage("java..", "io.stampede..", "org.jspecify..", "org.apache.commons.logging..");

    private static final String[] OBJECTS = packages("objects");

    @ArchTest
    static final ArchRule OBJECTS_NEED_NO_CACHE_AND_NO_CONTEXT = noClasses()
            .that()
            .resideInAnyPackage(OBJECTS)
            .should()
            .dependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(
                            "io.stampede..", "org.springframework.beans.factory..", "org.springframework.context..")
                    .and(JavaClass.Predicates.resideOutsideOfPackages(OBJECTS)));

    @ArchTest
    static final ArchRule ONE_CLASS_WRITES_FIELDS = noClasses()
            .that()
            .resideInAnyPackage(OBJECTS)
            .and()
            .doNotHaveSimpleName("Instantiator")
            .should()
            .callMethodWhere(DescribedPredicate.describe(
                    "it writes a field by reflection",
                    call -> call.getTarget()
                            .getFullName()
                            .matches(".*(reflect\\.Field\\.set|\\.setField|\\.unreflectSetter)\\(.*")));

    @ArchTest
    static final ArchRule ONE_CLASS_READS_CLASS_FILES = noClasses()
            .that()
            .doNotBelongToAnyOf(ClassFile.class)
            .should()
            .dependOnClassesThat()
            .haveFullyQualifiedName("org.springframework.asm.ClassReader");

    @ArchTest
    static final ArchRule REDIS_STAYS_OPTIONAL = noClasses()
            .that()
            .resideOutsideOfPackages(packages("redis", "autoconfigure"))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage("org.springframework.data.redis..", "io.lettuce..", "redis.clients..");

    @ArchTest
    static final ArchRule ONE_CLASS_SENDS_ALL_WRITES = noClasses()
            .that()
            .resideOutsideOfPackages(packages("core.local", "redis"))
            .and()
            .doNotBelongToAnyOf(Writes.class, Backend.class)
            .should()
            .accessTargetWhere(DescribedPredicate.describe(
                    "it is Backend.apply",
                    (JavaAccess<?> access) -> access.getName().equals("apply")
                            && access.getTargetOwner().isAssignableTo(Backend.class)));

    @ArchTest
    static final ArchRule ONE_CLASS_DECIDES_WHICH_COMMITS_A_WRITE_FOLLOWS = noClasses()
            .that()
            .resideOutsideOfPackages(packages("spring.transaction"))
            .and()
            .doNotBelongToAnyOf(Writes.class, OpenTransactions.class)
            .should()
            .accessTargetWhere(DescribedPredicate.describe(
                    "DeferringTransaction declares it",
                    (JavaAccess<?> access) -> access.getTargetOwner().isAssignableTo(DeferringTransaction.class)
                            && Arrays.stream(DeferringTransaction.class.getDeclaredMethods())
                                    .anyMatch(method -> method.getName().equals(access.getName()))));

    @ArchTest
    static final ArchRule ONLY_THE_MONITOR_COMPARES_VALUES = noClasses()
            .that()
            .resideOutsideOfPackages(packages("objects", "monitor.changes"))
            .should()
            .dependOnClassesThat()
            .belongToAnyOf(Difference.class);

    @ArchTest
    static final ArchRule ONE_CLASS_TAKES_OUR_OWN_CALLS_INTO_THE_READ_PATH = noClasses()
            .that()
            .resideOutsideOfPackages(packages("core.load", "spring.adopt"))
            .and()
            .doNotHaveSimpleName("CallerLoader")
            .should()
            .dependOnClassesThat()
            .haveSimpleName("CacheRead");

    @ArchTest
    static final ArchRule THE_ENGINE_HAS_NO_PUBLIC_MUTABLE_FIELD = fields().that()
            .areDeclaredInClassesThat()
            .resideInAnyPackage(ENGINE)
            .and()
            .arePublic()
            .should()
            .beFinal();

    @ArchTest
    static final ArchRule ONLY_HEARTBEATS_BEGIN_AND_END_AN_OUTAGE = noClasses()
            .that()
            .doNotHaveSimpleName("PartitionHeartbeat")
            .should()
            .accessTargetWhere(DescribedPredicate.describe(
                    "it tells a partition how a heartbeat or a replay went",
                    (JavaAccess<?> access) -> access.getTargetOwner().isEquivalentTo(Partition.class)
                            && access.getName().matches("heartbeatFailed|heartbeatAnswered|backlogReplayed")));

    @ArchTest
    static final ArchRule NO_PART_OF_A_NODE_BUILDS_ITS_OWN_HEARTBEAT = noClasses()
            .that()
            .resideOutsideOfPackages(packages("redis.protocol", "redis.client"))
            .should()
            .accessField(Script.class, "HEARTBEAT");

    @ArchTest
    static final ArchRule ONLY_THE_DRIVERS_KNOW_A_REDIS_CLIENT = noClasses()
            .that()
            .resideOutsideOfPackages(packages("redis.client"))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage("io.lettuce..", "redis.clients..");

    @ArchTest
    static final ArchRule EVERY_PACKAGE_IS_NULL_MARKED = classes()
            .should()
            .beAssignableTo(DescribedPredicate.describe(
                    "a class in a @NullMarked package",
                    (JavaClass type) -> type.getPackageName().startsWith("io.stampede")
                            && type.getPackage().isAnnotatedWith(NullMarked.class)));

    @ArchTest
    static void noTwoClassesShareAName(JavaClasses classes) {
        assertThat(classes.stream().filter(type -> !type.isAnonymousClass()).map(JavaClass::getSimpleName))
                .filteredOn(name -> !name.equals("package-info"))
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    private static String[] packages(String... names) {
        return Arrays.stream(names).map(name -> "io.stampede." + name + "..").toArray(String[]::new);
    }
}
