//! Graphs that a program builds, changes and launches.

use std::sync::Arc;

use super::call::{Call, Functions};
use super::process::{Graph, Handle, Work};
use super::status::{Done, GRAPH_EXEC_UPDATE_FAILURE, INVALID_VALUE, refuse};
use super::{copy, launch};

pub const FUNCTIONS: Functions = &[
    ("cuGraphCreate", |call| create(call, Graph::default())),
    ("cuGraphClone", |call| {
        let graph = call.process.graphs.get(call.words[1])?.clone();
        create(call, graph)
    }),
    ("cuGraphDestroy", |call| {
        for node in call.process.graphs.remove(call.words[0])?.nodes {
            call.process.nodes.0.remove(&node.handle);
        }
        Ok(())
    }),
    ("cuGraphAddEmptyNode", |call| add(call, |_, _| Ok(Work::Nothing))),
    ("cuGraphAddKernelNode cuGraphAddKernelNode_v2", |call| add(call, launch::read_node)),
    ("cuGraphAddMemcpyNode", |call| add(call, read_copy)),
    ("cuGraphAddMemsetNode", |call| add(call, read_fill)),
    ("cuGraphAddHostNode", |call| add(call, read_callback)),
    ("cuGraphAddChildGraphNode", |call| {
        add(call, |call, child| Ok(Work::Graph(call.process.graphs.get(child)?.clone().into())))
    }),
    ("cuGraphAddDependencies", |call| connect(call, call.words[3])),
    ("cuGraphAddDependencies_v2", |call| connect(call, call.words[4])),
    ("cuGraphKernelNodeSetParams cuGraphKernelNodeSetParams_v2", |call| {
        let (graph, index) = *call.process.nodes.get(call.words[0])?;
        call.process.graphs.get(graph)?.nodes[index].work = launch::read_node(call, call.words[1])?;
        Ok(())
    }),
    ("cuGraphExecKernelNodeSetParams cuGraphExecKernelNodeSetParams_v2", |call| {
        change(call, launch::read_node)
    }),
    ("cuGraphExecMemcpyNodeSetParams", |call| change(call, read_copy)),
    ("cuGraphExecMemsetNodeSetParams", |call| change(call, read_fill)),
    ("cuGraphExecHostNodeSetParams", |call| change(call, read_callback)),
    ("cuGraphGetNodes", |call| list(call, false)),
    ("cuGraphGetRootNodes", |call| list(call, true)),
    ("cuGraphNodeGetType", |call| {
        let (graph, index) = *call.process.nodes.get(call.words[0])?;
        call.client
            .put(call.words[1], node_type(&call.process.graphs.get(graph)?.nodes[index].work))
    }),
    ("cuGraphInstantiate cuGraphInstantiate_v2 cuGraphInstantiateWithFlags", instantiate),
    ("cuGraphInstantiateWithParams", |call| {
        // The node at fault, and the result, come after the flags and the stream.
        instantiate(call).and_then(|()| call.client.put(call.words[2] + 16, [0_u32; 3]))
    }),
    ("cuGraphExecUpdate", |call| update(call, call.words[3])),
    ("cuGraphExecUpdate_v2", |call| update(call, call.words[2])),
    ("cuGraphUpload", |call| call.process.executables.get(call.words[0]).map(drop)),
    ("cuGraphLaunch", |call| {
        let (graph, stream) =
            (call.process.executables.get(call.words[0])?.clone(), call.stream(call.words[1])?);
        call.submit(stream, Work::Graph(graph))
    }),
    ("cuGraphExecDestroy", |call| call.process.executables.remove(call.words[0]).map(drop)),
];

/// Reads the parameters of a node.
type Reader = fn(&mut Call, u64) -> Done<Work>;

fn read_copy(call: &mut Call, address: u64) -> Done<Work> {
    copy::read_copy(call.client, address)
}

fn read_fill(call: &mut Call, address: u64) -> Done<Work> {
    let [to, pitch, value_and_size, width, height] = call.client.get::<[u64; 5]>(address)?;
    copy::filling([to, pitch, value_and_size, width, height], value_and_size >> 32)
}

fn read_callback(call: &mut Call, address: u64) -> Done<Work> {
    let [function, data] = call.client.get::<[u64; 2]>(address)?;
    Ok(Work::Callback([function, data, 0, 0]))
}

/// `CUgraphNodeType`
fn node_type(work: &Work) -> u32 {
    match work {
        Work::Launch { .. } => 0,
        Work::Copy { .. } => 1,
        Work::Fill { .. } => 2,
        Work::Callback(_) => 3,
        Work::Graph(_) => 4,
        Work::Nothing => 5,
    }
}

fn create(call: &mut Call, like: Graph) -> Done {
    let graph = call.process.new_handle();
    call.process.graphs.0.insert(graph, Graph::default());
    like.nodes
        .into_iter()
        .try_for_each(|node| call.add_node(graph, node.work, node.after).map(drop))?;
    call.answer(graph)
}

/// The places in `graph` of the nodes in a list.
fn places(call: &mut Call, graph: Handle, list: u64, len: u64) -> Done<Vec<usize>> {
    let place = |node: Handle| match *call.process.nodes.get(node)? {
        (owner, index) if owner == graph => Ok(index),
        _ => refuse(INVALID_VALUE, "a node belongs to another graph"),
    };
    call.client.list(list, len as usize)?.into_iter().map(place).collect()
}

fn add(call: &mut Call, read: Reader) -> Done {
    let [_, graph, dependencies, count, parameters] = call.arguments();
    let (work, after) = (read(call, parameters)?, places(call, graph, dependencies, count)?);
    let (node, _) = call.add_node(graph, work, after)?;
    call.answer(node)
}

fn connect(call: &mut Call, count: u64) -> Done {
    let [graph, from, to] = call.arguments();
    let edges = places(call, graph, from, count)?.into_iter().zip(places(call, graph, to, count)?);
    let nodes = &mut call.process.graphs.get(graph)?.nodes;
    edges.for_each(|(from, to)| nodes[to].after.push(from));
    Ok(())
}

fn change(call: &mut Call, read: Reader) -> Done {
    let [executable, handle, parameters] = call.arguments();
    let work = read(call, parameters)?;
    let nodes = &mut Arc::make_mut(call.process.executables.get(executable)?).nodes;
    let node = nodes
        .iter_mut()
        .find(|node| node.handle == handle && node_type(&node.work) == node_type(&work));
    node.ok_or(INVALID_VALUE)?.work = work;
    Ok(())
}

fn list(call: &mut Call, only_roots: bool) -> Done {
    let [graph, out, count] = call.arguments();
    let nodes = call
        .process
        .graphs
        .get(graph)?
        .nodes
        .iter()
        .filter(|node| !only_roots || node.after.is_empty());
    let mut handles = Vec::from_iter(nodes.map(|node| node.handle));
    if out != 0 {
        handles.truncate(call.client.get(count)?);
        call.client.write_from(out, bytemuck::cast_slice(&handles))?;
    }
    call.client.put(count, handles.len())
}

fn instantiate(call: &mut Call) -> Done {
    let graph = call.process.graphs.get(call.words[1])?.clone();
    graph.in_order()?;
    let executable = call.process.new_handle();
    call.process.executables.0.insert(executable, graph.into());
    call.answer(executable)
}

fn update(call: &mut Call, verdict: u64) -> Done {
    const TOPOLOGY_CHANGED: u32 = 2;
    let (old, new) =
        (call.process.executables.get(call.words[0])?, call.process.graphs.get(call.words[1])?);
    let shape = |graph: &Graph| {
        Vec::from_iter(graph.nodes.iter().map(|node| (node_type(&node.work), node.after.clone())))
    };
    if shape(old) != shape(new) {
        return call
            .client
            .offer(verdict, TOPOLOGY_CHANGED)
            .and(Err(GRAPH_EXEC_UPDATE_FAILURE.into()));
    }
    Arc::make_mut(old)
        .nodes
        .iter_mut()
        .zip(&new.nodes)
        .for_each(|(old, new)| old.work = new.work.clone());
    call.client.offer(verdict, 0_u32)
}
