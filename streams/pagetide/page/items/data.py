"""The items of JSON, XML and feeds, which their structure declares."""

from collections import defaultdict
from collections.abc import Container, Iterator

from pagetide.page.items.columns import Form, FoundItem
from pagetide.page.items.names import is_title_name
from pagetide.page.snapshot import BODY, FEEDS, ITEM, Snapshot
from pagetide.page.tree import Tree

_LEAST_MAPPED = 3
_DEEPEST = 6
# In blocks.
_LARGEST_LONE_MEMBER = 1000
# A member is a group, and what it holds are items too, if they are this share of it.
_GROUP_SHARE = 0.6
_LONGEST_KIND = 300


def members(tree: Tree, known: Container[str]) -> list[FoundItem]:
    """Lists inside a member are its fields, unless they have titles and make up most of it.

    >>> items('{"fires": [{"name": "Ridge", "crews": [{"id": 4}]}, {"name": "Mill", "crews": []}]}')
    Ridge (crews.id: 4)
    Mill (crews: [])
    >>> items('[{"name": "Tools", "has": [{"name": "Saw", "usd": 9}, {"name": "Axe", "usd": 7}]}]')
    Tools
      Saw (usd: 9)
      Axe (usd: 7)
    """
    page = tree.page
    if page.media in FEEDS:
        nodes = (n for n, label in enumerate(page.labels) if label and " " not in label)
        return [_member(page, n, page.tags[n].replace(ITEM, "$.items[*]")) for n in nodes]
    if page.media not in ("json", "xml"):
        return []
    found, stack = [], [(BODY, "$" if page.media == "json" else "", 0)]
    while stack:
        parent, path, depth = stack.pop()
        for kind, nodes_, is_list in _child_groups(tree, parent, path, known):
            is_wrapper = len(nodes_) == 1 and len(tree.blocks(nodes_[0])) > _LARGEST_LONE_MEMBER
            is_list = is_list and not is_wrapper and depth < _DEEPEST
            is_list = is_list and (not depth or _have_titles(tree, nodes_))
            for node in nodes_:
                has_parts = node + 1 < len(page.tags) and page.parents[node + 1] == node
                if is_list:
                    found.append(_member(page, node, kind, has_parts))
                if has_parts and (not is_list or _is_group(tree, node)):
                    stack.append((node, kind[-_LONGEST_KIND:], depth + is_list))
    return found


def _member(page: Snapshot, node: int, kind: str, has_parts: bool = True) -> FoundItem:
    form: Form = "member" if has_parts else "line"
    return FoundItem(page.starts[node], page.stops[node], node, form, kind)


def _child_groups(
    tree: Tree, parent: int, path: str, known: Container[str]
) -> Iterator[tuple[str, list[int], bool]]:
    """A node's children by their path, and whether they are a list."""
    page, children = tree.page, tree.children(parent)
    if page.media == "json" and children and page.tags[children[0]] == ITEM:
        yield f"{path}[*]", children, True
    elif page.media == "json" and _is_map(tree, children, f"{path}.*" in known):
        yield f"{path}.*", children, True
    else:
        by_tag = defaultdict(list)
        for child in children:
            by_tag[page.tags[child]].append(child)
        for tag, nodes in by_tag.items():
            kind = path + tag if page.media == "json" else f"{path}/{tag}"
            yield kind, nodes, len(nodes) > 1 or (page.media == "xml" and kind in known)


def _is_map(tree: Tree, children: list[int], is_known: bool) -> bool:
    """Whether an object's members are objects with much the same keys: a list by name."""
    if len(children) < (1 if is_known else _LEAST_MAPPED):
        return False
    keys = [{tree.page.tags[n] for n in tree.children(child)} - {ITEM} for child in children[:9]]
    return all(2 * len(each & keys[0]) > len(each | keys[0]) for each in keys)


def _have_titles(tree: Tree, nodes: list[int]) -> bool:
    return any(is_title_name(tree.page.tags[field]) for field in tree.children(nodes[0]))


def _is_group(tree: Tree, node: int) -> bool:
    """Whether most of it is in one child, or in children of one name, that have parts."""
    page, sizes = tree.page, defaultdict[str, int](int)
    for child in tree.children(node):
        if (size := page.stops[child] - page.starts[child]) > 1:
            sizes[page.tags[child]] += size
    return max(sizes.values(), default=0) >= _GROUP_SHARE * len(tree.blocks(node))
