package io.stampede.objects.copy;

import static io.stampede.objects.copy.Copies.COPIER;
import static io.stampede.objects.copy.Copies.copies;
import static io.stampede.objects.copy.Copies.copy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.stampede.objects.copy.Copies.Box;
import io.stampede.objects.copy.Copies.EntityBox;
import io.stampede.objects.copy.Copies.Named;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import kotlin.Pair;
import kotlin.collections.CollectionsKt;
import org.junit.jupiter.api.Test;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.userdetails.User;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

class LibraryValuesTest {

    @Test
    void guavasCollectionsHoldCopies() {
        Named named = new Named("a");
        ArrayListMultimap<String, Named> multimap = ArrayListMultimap.create();
        multimap.put("k", named);
        Supplier<List<Object>> copies = copies(
                COPIER,
                List.of(
                        ImmutableMap.of("k", named, "l", named),
                        Lists.transform(Arrays.asList(named), each -> each.name + "!"),
                        multimap));

        named.name = "changed";

        assertThat(copies.get()).hasToString("[{k=a, l=a}, [a!], {k=[a]}]");
    }

    @Test
    void guavasTablesFindKeysThatAreEqualOnlyToThemselves() {
        ImmutableSet<Box> set =
                IntStream.range(0, 20).<Box>mapToObj(EntityBox::new).collect(ImmutableSet.toImmutableSet());
        ImmutableMap<Box, Object> map =
                set.stream().collect(ImmutableMap.toImmutableMap(box -> box, box -> box.content));

        ImmutableSet<Box> setCopy = copy(set);
        ImmutableMap<Box, Object> mapCopy = copy(map);

        assertThat(setCopy).hasSize(20).noneMatch(set::contains).allMatch(setCopy::contains);
        assertThat(mapCopy.keySet())
                .hasSize(20)
                .noneMatch(set::contains)
                .allMatch(key -> key.content.equals(mapCopy.get(key)));
    }

    @Test
    void aJsonTreeIsCopied() {
        JsonMapper mapper = new JsonMapper();
        ObjectNode tree = (ObjectNode) mapper.readTree("{\"a\":[1,true,null,{\"b\":\"c\"}]}");
        Supplier<ObjectNode> copies = copies(COPIER, tree);

        copies.get().withArray("a").removeAll();

        assertThat((Object) copies.get()).isEqualTo(tree);
        assertThat(copy(new Box(mapper)).content).isSameAs(mapper);
    }

    @Test
    void aProtobufMessageIsSharedAndItsBuilderIsCopied() {
        Struct.Builder builder = Struct.newBuilder()
                .putFields("a", Value.newBuilder().setNumberValue(1).build());
        Struct message = builder.build();
        Supplier<Struct.Builder> builders = copies(COPIER, builder);

        builders.get().removeFields("a");

        assertThat(copy(message)).isSameAs(message);
        assertThat(builders.get().build()).isEqualTo(message);
    }

    @Test
    void erasingAUsersPasswordLeavesOtherCopiesTheirs() {
        Supplier<User> copies = copies(COPIER, (User)
                User.withUsername("ann").password("secret").roles("A", "B").build());

        copies.get().eraseCredentials();

        assertThat(copies.get().getPassword()).isEqualTo("secret");
        assertThat(copies.get().getAuthorities()).hasToString("[ROLE_A, ROLE_B]");
    }

    @Test
    void aPageHoldsCopies() {
        Page<Named> page = new PageImpl<>(List.of(new Named("a")), PageRequest.of(1, 1, Sort.by("name")), 9);

        Page<Named> copy = copy(page);

        assertThat(copy).isEqualTo(page);
        assertThat(copy.getContent().get(0)).isNotSameAs(page.getContent().get(0));
    }

    @Test
    void aResponseHasItsOwnBodyAndHeaders() {
        HttpHeaders headers = new HttpHeaders();
        headers.setContentType(MediaType.APPLICATION_JSON);
        ResponseEntity<Named> response = ResponseEntity.ok().headers(headers).body(new Named("a"));
        Supplier<HttpHeaders> headerCopies = copies(COPIER, headers);

        headerCopies.get().add("content-type", "text/plain");

        assertThat(headerCopies.get().get("CONTENT-TYPE")).containsExactly("application/json");
        assertThat(copy(response)).isEqualTo(response);
        assertThat(copy(response).getBody()).isNotSameAs(response.getBody());
    }

    public interface Summary {
        String getName();

        void setName(String name);
    }

    public static final class Row {
        private String name = "Ann";

        public String getName() {
            return name;
        }

        public void setName(String name) {
            this.name = name;
        }
    }

    @Test
    void aProjectionHasItsOwnTarget() {
        for (Object target : List.of(new Row(), new HashMap<>(Map.of("name", "Ann")))) {
            Summary original = new SpelAwareProxyProjectionFactory().createProjection(Summary.class, target);
            assertThat(original.getName()).isEqualTo("Ann");
            Supplier<Summary> copies = copies(COPIER, original);

            original.setName("changed");
            copies.get().setName("changed");

            assertThat(copies.get().getName()).isEqualTo("Ann");
        }
    }

    @Test
    void kotlinsCollectionsAndPairsHoldCopies() {
        Named named = new Named("a");
        List<Named> built = CollectionsKt.createListBuilder();
        built.add(named);
        Supplier<Pair<List<Named>, List<Object>>> copies =
                copies(COPIER, new Pair<>(CollectionsKt.build(built), CollectionsKt.emptyList()));

        named.name = "changed";

        assertThat(copies.get()).hasToString("([a], [])");
        assertThat(copies.get().getSecond()).isSameAs(CollectionsKt.emptyList());
    }
}
